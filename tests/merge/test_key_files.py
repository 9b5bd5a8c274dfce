"""Keys as a mine has them: defined on an ancestor, with stock entries, and in InterMine's folders."""


def test_a_mines_keys_and_a_query_of_the_superclass(project):
    mapping = "entities: {gene: {record_set: t, id: id, properties: {symbol: symbol}}}"
    project.source("a", {"t.csv": "id,symbol\na:1,X\na:2,X\n"}, mapping)
    other = "entities: {bio_entity: {record_set: t, id: id, properties: {name: id, band: id}}}"
    project.source("b", {"t.csv": "id\nb:1\n"}, other)
    project.write("schemas/model.yaml", "classes: {gene: {is_a: bio_entity}}")
    project.write("schemas/m_keyDefs.properties", "BioEntity.k1 = symbol\nBioEntity.k2 = name\nBioEntity.k3 = band")
    project.write("schemas/a_keys.properties", "Gene = k1, k2, k3")
    project.write("dbmodel/resources/m_priorities.properties", "Gene = a")
    warnings = project.build().err
    assert warnings.count("matches nothing") == 1
    assert "BioEntity.k3 for a" in warnings
    assert "dbmodel/resources/m_priorities.properties: the file is not used" in warnings
    query = "SELECT count(*) || ' ' || max(symbol) || ' ' || (SELECT count(*) FROM nodes) AS found FROM bio_entity"
    assert "2 X 2" in project.run("query", query).out
