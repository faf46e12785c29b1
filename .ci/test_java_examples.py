"""The Java in the manual runs on real ND4J, and gives what the Python beside it prints."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.oracle.jvm import CLASSPATH, build
from tests.support.schemas import ROOT

PROGRAM = """
import java.util.*;
import org.nd4j.autodiff.samediff.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

class Examples {
  public static void main(String[] arguments) {
    {
      INDArray x = Nd4j.createFromArray(0L, 1, 2, 3, 4);
      %s
      System.out.println(Arrays.toString(y.toLongVector()));
    }
    {
      INDArray batch = Nd4j.createFromArray(new float[][] {{1, 2}});
      %s
      System.out.println(Arrays.deepToString(result.toFloatMatrix()));
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }
}
"""


@pytest.mark.skipif(not shutil.which("mvn"), reason="needs a JDK and Maven")
def test_the_java_blocks_run(tmp_path):
    build()
    page = (ROOT / "docs/from-nd4j.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```java\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    (tmp_path / "Examples.java").write_text(PROGRAM % tuple(blocks))
    command = ["java", "-cp", CLASSPATH.read_text(), "Examples.java"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    assert printed.splitlines()[-2:] == ["[3, 4, 0, 1, 2]", "[[0.5, 0.5]]"]


@pytest.mark.skipif(not shutil.which("mvn"), reason="needs a JDK and Maven")
def test_the_command_that_tries_other_graphs():
    page = (ROOT / "docs/java.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"^```text\npython (.*?)^```$", page, re.MULTILINE | re.DOTALL)
    printed = subprocess.check_output([sys.executable, *command.split()], cwd=ROOT, text=True)
    assert "values: agrees" in printed and "SILENT" not in printed
