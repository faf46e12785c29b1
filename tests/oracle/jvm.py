"""Build the Java program, and put requests to it."""

import contextlib
import json
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
CLASSPATH = HERE / "target/classpath.txt"
_SYSTEMS = {"Linux": "linux", "Darwin": "macosx", "Windows": "windows"}
_MACHINES = {"AMD64": "x86_64", "aarch64": "arm64"}


def build():
    sources = [HERE / "pom.xml", *HERE.glob("src/**/*.java")]
    if CLASSPATH.exists() and all(
        each.stat().st_mtime < CLASSPATH.stat().st_mtime for each in sources
    ):
        return
    maven = shutil.which("mvn")
    if maven is None:
        raise SystemExit("running real ND4J needs a JDK and Maven")
    native = (
        f"{_SYSTEMS[platform.system()]}-{_MACHINES.get(platform.machine(), platform.machine())}"
    )
    goals = ["compile", "dependency:build-classpath", f"-Dmdep.outputFile={CLASSPATH}"]
    subprocess.run([maven, "-q", "-B", f"-Dplatform={native}", *goals], cwd=HERE, check=True)
    CLASSPATH.touch()


def ask(requests, patience=0.2):
    """An answer for each request. A crash or a hang loses only the request that caused it.

    `patience` is the seconds allowed for each, beyond the 45 in which Java starts.
    """
    build()
    answers = []
    while len(answers) < len(requests):
        given = _run(requests[len(answers) :], patience)
        if not given and not answers and not _run([{"op": "none"}], patience):
            raise SystemExit("ND4J does not start")
        # A crash may be the late effect of an earlier request, so it is blamed only when first.
        answers += given or [{"error": "ND4J crashed"}]
    return answers


def _run(requests, patience):
    classpath = os.pathsep.join([str(HERE / "target/classes"), CLASSPATH.read_text()])
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "requests"), Path(folder, "answers")
        asked.write_text("".join(json.dumps(each) + "\n" for each in requests))
        answered.touch()
        options = [
            "-XX:+UseSerialGC",
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-CreateCoredumpOnCrash",
        ]
        command = ["java", *options, "-cp", classpath, "ndops.oracle.Main", asked, answered]
        environment = {"OMP_NUM_THREADS": "1"} | os.environ
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=environment, **quiet) as java:
            try:
                _wait_while_answering(java, answered, 45 + patience)
            finally:
                java.kill()
        return [json.loads(line) for line in answered.read_text(encoding="utf-8").split("\n")[:-1]]


def _wait_while_answering(java, answered, seconds):
    size = -1
    while java.poll() is None and size < (size := answered.stat().st_size):
        with contextlib.suppress(subprocess.TimeoutExpired):
            java.wait(seconds)
