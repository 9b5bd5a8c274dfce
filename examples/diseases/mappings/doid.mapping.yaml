# The Disease Ontology's cross-references. Many are broader than their term, so they rank below Mondo's matches.
croissant: .biotope/datasets/data/doid.jsonld
entities:
  disease: {record_set: allXREFinDO, id: id, properties: {name: label}}
links:
  xref:
    entity: disease
    record_set: allXREFinDO
    where: regexp_matches(xref, '^(MESH|MIM|NCI|ORDO|SNOMEDCT|UMLS)')  # ICD's codes are classes of diseases
    a: id
    b: xref
