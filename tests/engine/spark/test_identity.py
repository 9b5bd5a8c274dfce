"""Links, unique prefixes and curation give on Spark what they give on DuckDB."""

import pytest
from end_to_end.acceptance import add_commands, case_names, copy_case
from engine.spark.test_projects import same_on_both

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("sizes")]


@pytest.mark.parametrize("name", case_names("identity"))
def test_acceptance_case(project, name):
    case = copy_case(name, project.root)
    for command in add_commands(case, project.root):
        project.run(*command)
    assert same_on_both(project) == int("fails" in case)
