"""The commands that read a graph's rows give --memory-limit to their engine."""


def test_the_limit_reaches_the_engine(project):
    project.source("lab", {"genes.csv": "id,name\ng1,a\n"}, "entities: {gene: {record_set: genes, id: id}}")
    project.write("names.txt", "g1\n")
    project.build()
    for command in (["view"], ["explain", "g1"], ["query", "FROM gene"], ["resolve", "names.txt"], ["expect"]):
        assert "--memory-limit 2GB" in project.run(*command, "--memory-limit", "plenty", code=2).err
