# yaml-language-server: $schema=../schemas/mapping.schema.json
croissant: .biotope/datasets/data/clinic.jsonld
ids:
  disease: {field: code, transform: as_curie, args: {prefix: clinic}}
  gene: {field: $item.ncbi_id, transform: as_curie, args: {prefix: ncbigene}}
entities:
  disease:
    record_set: diseases
    id: {use: disease}
    properties:
      name: name
  gene:
    record_set: diseases
    scan: {explode: genes}
    id: {use: gene}
    properties:
      ncbi_id: $item.ncbi_id
relations:
  gene_associated_with_disease:
    record_set: diseases
    scan: {explode: genes}
    source: {entity: gene, use: gene}
    target: {entity: disease, use: disease}
    properties:
      inheritance: $item.inheritance
  drug_treats_disease:
    deferred: true  # no source has drugs yet
