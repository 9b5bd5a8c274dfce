import csv
import io

import duckdb
import pytest

FILES = {
    "dictionary.csv": """
        entity,name,type,primary_key_type,coding_name,is_sparse_coding,is_multi_select,referenced_entity_field,relationship,title,units
        hospital,hospital_id,integer,local,,,,,,,
        hospital,name,string,,,,,,,,
        patient,patient_id,string,global,,,,,,,
        patient,born,date,,,,,,,Date of birth,
        patient,sex,integer,,sex,,,,,Sex,
        patient,weight,float,,answer,yes,,,,Weight,kg
        patient,diagnoses,string,,disease,,yes,,,Diagnoses,
        patient,hospital,integer,,,,,hospital:hospital_id,many_to_one,,
        visit,patient,string,,,,,patient:patient_id,many_to_one,,
        visit,seen,datetime,,,,,,,,
        """,
    "codings.csv": """
        coding_name,code,meaning,parent_code
        sex,0,Female,
        sex,1,Male,
        answer,-1,Not known,
        disease,lung,Lung disease,
        disease,asthma,Asthma,lung
        disease,copd,COPD,lung
        disease,gout,Gout,
        """,
    "first/hospital.csv": """
        hospital_id,name
        1,North
        2,South
        """,
    "first/patient.data.csv": """
        patient_id,born,sex,weight,diagnoses,hospital
        p1,1980-02-29,0,61.5,gout|asthma|gout,1
        p2,1975,1,-1,,2
        p3,,,,copd,
        """,
    "first/visit.csv": """
        patient,seen
        p1,2024-01-05 09:30:00
        p1,2024-01-05 09:30:00
        p2,2024-03-01T12:00:00+02:00
        """,
}


class Clinic:
    """A project with a small dataset that is ready to load."""

    patients = "patient_id,born,sex,weight,diagnoses,hospital\n"

    def __init__(self, project):
        self.project, self.root, self.write, self.read = project, project.root, project.write, project.read
        for name, content in FILES.items():
            project.write(name, content)

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def run(self, *arguments, code=0):
        return self.project.run("load", "--name", "clinic", *arguments, code=code)

    def load(self, *arguments, folder="first", code=0):
        return self.run(folder, "--dictionary", "dictionary.csv", "--codings", "codings.csv", *arguments, code=code)

    def sql(self, query, database="data/clinic.duckdb"):
        with duckdb.connect(self.root / database) as connection:
            return connection.execute(query).fetchall()

    def column(self, query):
        return [row[0] for row in self.sql(query)]

    def tables(self):
        return self.column("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' ORDER BY 1")

    @property
    def job(self):
        return max((self.root / ".biotope/jobs").iterdir())

    def bad_rows(self, folder="error_files"):
        """The last job's files as {entity: rows}."""
        files = (self.job / folder).glob("*.csv")
        return {path.stem: list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline=""))) for path in files}

    def one_field(self, kind, cells, *arguments, code=0, separator=",", multi=""):
        """Load `cells` into a field of one type, and return the stored values or, on failure, the run."""
        self.write(
            "one.csv", f"entity,name,type,primary_key_type,is_multi_select\nt,k,integer,global,\nt,v,{kind},,{multi}\n"
        )
        with self.write("one/t.csv", "").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([("k", "v"), *enumerate(cells)])
        run = self.run("one", "--dictionary", "one.csv", "--mode", "overwrite", *arguments, code=code)
        return run if code else self.column("SELECT v FROM t")


@pytest.fixture
def clinic(project):
    return Clinic(project)
