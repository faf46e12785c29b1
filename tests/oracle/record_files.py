"""Send files between ndops and real ND4J: `python -m tests.oracle.record_files`."""

import json

from . import models
from .calls import tensor_json
from .jvm import ask


def request(file, feeds, outputs, **more):
    return {
        "file": str(file),
        "feeds": {name: tensor_json(each) for name, each in feeds.items()},
        "outputs": outputs,
        **more,
    }


def record_models():
    models.FOLDER.mkdir(exist_ok=True)
    requests = {}
    for model in models.INPUT_SHAPES:
        models.build(model).save(models.FOLDER / f"ndops_{model}.fb")
        for author, more in (("ndops", {}), ("java", {"build": model})):
            file = models.FOLDER / f"{author}_{model}.fb"
            requests[file.name] = request(
                file, models.feeds_of(model), ["y"], gradients=models.gradients_of(model), **more
            )
    answers = dict(zip(requests, ask(list(requests.values())), strict=True))
    (models.FOLDER / "answers.json").write_text(json.dumps(answers) + "\n", newline="\n")


if __name__ == "__main__":
    record_models()
