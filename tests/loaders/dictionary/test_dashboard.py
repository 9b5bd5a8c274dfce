"""The dashboard, as a browser draws it."""

import json
import re

import pytest
from browser import chromium, cut_off, open_page  # noqa: F401

PAGE = "dashboards/clinic.html"
HOSTILE = "</script><img src=x onerror=alert(1)><a href='https://x.invalid'>&amp;"


def charted(clinic):
    data = json.loads(re.search(r'id="data">(.*?)</script>', clinic.read(PAGE))[1])
    return {f"{field['entity']}:{field['name']}": field for field in data["fields"]}


def test_each_field_is_summarised(clinic):
    clinic.write(
        "first/patient.data.csv",
        clinic.patients + "p1,1980,0,60,gout|copd,1\np2,1990,1,-1,gout,\np3,,1,80,,\np4,,1,inf,,\np5,,,NaN,,\n",
    )
    assert clinic.load("--dashboard", "--json").json["dashboard"] == PAGE
    fields = charted(clinic)
    assert len(fields) == 10
    assert fields["patient:sex"]["common"] == [["Male", 3], ["Female", 1]]
    assert fields["patient:diagnoses"]["common"] == [["Gout", 2], ["COPD", 1]]
    weight = fields["patient:weight"]
    assert [weight["histogram"][key] for key in ("least", "median", "most")] == [60, 70, 80]
    assert weight["histogram"]["counts"] == [1, *[0] * 18, 1]
    assert (weight["filled"], weight["distinct"], weight["common"][0]) == (5, 3, ["Not known", 1])
    assert "North" not in json.dumps(fields)  # names that never repeat stay out of the page


@pytest.mark.parametrize(
    "template",
    [
        '{"fields": ["visit:seen", "Patient.sex"]}',
        "- visit:seen\n- patient: sex\n- visit:seen\n",
        "fields:\n  visit: seen\n  patient: [sex]\n",
    ],
)
def test_a_template_chooses_and_orders_the_fields(clinic, template):
    clinic.load("--dashboard-template", clinic.write("template.json", template))
    assert list(charted(clinic)) == ["visit:seen", "patient:sex"]


def test_a_wrong_template_stops_the_job_before_any_row(clinic):
    clinic.write("template.yaml", "fields:\n  - patient:sex\n  - patient:wieght\n")
    err = clinic.load("--dashboard-template", "template.yaml", code=1).err
    assert "template.yaml:3" in err
    assert "Did you mean 'patient:weight'?" in err
    assert not (clinic.root / "data").exists()


def test_codes_are_counted_and_not_measured(project):
    rows = "".join(f"t,{name},integer,\n" for name in ("REASONCODE", "paid"))
    project.write("dictionary.csv", f"entity,name,type,primary_key_type\nt,k,string,global\n{rows}")
    project.write("in/t.csv", "k,REASONCODE,paid\na,44054006,1\nb,44054006,9\nc,15777000,5\n")
    project.run("load", "in", "--name", "clinic", "--dictionary", "dictionary.csv", "--dashboard")
    fields = charted(project)
    assert fields["t:REASONCODE"]["common"] == [["44054006", 2], ["15777000", 1]]
    assert ("histogram" in fields["t:REASONCODE"], "histogram" in fields["t:paid"]) == (False, True)


def test_a_dashboard_that_failed_can_be_made_later(clinic):
    blocker = clinic.write("dashboards", "a file in the way")
    assert (
        "the dataset is stored, but its dashboard is not" in clinic.load("--max-columns", 3, "--dashboard", code=1).err
    )
    blocker.unlink()
    clinic.run("--skip-ingestion", "--dashboard")
    assert charted(clinic)["patient:diagnoses"]["filled"] == 2


def test_the_page_draws_offline_and_keeps_text_as_text(clinic, open_page):  # noqa: F811
    clinic.edit("codings.csv", "Female", "<b>F</b>&amp;")
    clinic.edit("dictionary.csv", "Date of birth", HOSTILE)
    clinic.write("entities.csv", f"entity,entity_title,entity_description\npatient,{HOSTILE},{HOSTILE}\n")
    clinic.load("--dashboard", "--entities", "entities.csv", "--schema", HOSTILE)
    page = open_page(clinic.root / PAGE)
    assert (page.locator(".chart").count(), page.locator(".box.type").count()) == (10, 3)

    assert page.locator(".tile b").all_inner_texts() == ["3", "8", "10", "2", "3"]
    assert page.locator("main").inner_text().count(HOSTILE) == 4
    assert page.locator("main img, main a").count() == 0
    assert "<b>F</b>&amp;" in page.locator(".field", has_text="patient.sex").text_content()
    assert "hospital → hospital" in page.locator("table").inner_text()

    page.get_by_label("Search fields").fill("patient.WEIGHT")
    page.wait_for_function("() => document.querySelectorAll('.field').length === 1")
    assert "not drawn: Not known (1)" in page.locator(".field").inner_text()
    page.set_viewport_size({"width": 390, "height": 800})
    assert cut_off(page) == []
