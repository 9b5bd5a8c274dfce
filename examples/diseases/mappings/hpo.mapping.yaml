# The Human Phenotype Ontology, and its annotations of diseases.
croissant: .biotope/datasets/data/hpo.jsonld
entities:
  phenotype:
    schema_term: phenotypic feature
    record_set: hp_terms
    where: NOT is_obsolete
    id: id
    properties: {name: name, description: definition, synonym: synonyms}
  disease:
    record_set: phenotype
    where: database_id NOT LIKE 'DECIPHER:%'  # Biolink has no prefix for these
    id: database_id
    properties: {name: disease_name}
relations:
  subclass_of:
    record_set: hp_edges
    where: predicate = 'is_a'
    source: {entity: phenotype, field: subject}
    target: {entity: phenotype, field: object}
  has_phenotype:
    record_set: phenotype
    where: aspect = 'P' AND qualifier IS NULL AND database_id NOT LIKE 'DECIPHER:%'
    source: {entity: disease, field: database_id}
    target: {entity: phenotype, field: hpo_id}
    properties:
      publications: {field: reference, split: ";", merge: collect}
  lacks_phenotype:  # its own type in Neo4j; in KGX, has_phenotype with `negated`
    schema_term: has phenotype
    record_set: phenotype
    where: aspect = 'P' AND qualifier = 'NOT' AND database_id NOT LIKE 'DECIPHER:%'
    source: {entity: disease, field: database_id}
    target: {entity: phenotype, field: hpo_id}
    properties:
      negated: {value: true}
      publications: {field: reference, split: ";", merge: collect}
links:
  retired:  # an annotation to a retired term goes to its successor
    - {entity: phenotype, kind: replaced_by, record_set: hp_terms, scan: {explode: alt_ids}, a: $item, b: id}
    - {entity: phenotype, kind: replaced_by, record_set: hp_terms, scan: {explode: replaced_by}, a: id, b: $item}
