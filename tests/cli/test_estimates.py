import pytest

from tidegraph.cli.running import finish
from tidegraph.schema.common import Result, Usage


@pytest.mark.parametrize(("dry_run", "label"), [(True, "Estimate"), (False, "Model")])
def test_usage_is_told_once_as_an_estimate_or_as_spent(capsys, dry_run, label):
    finish(Result(usage=Usage(calls=17)), dry_run=dry_run)
    printed = "".join(capsys.readouterr())
    assert printed.startswith(f"{label}: 17 calls") and printed.count("17 calls") == 1
