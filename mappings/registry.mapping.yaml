# yaml-language-server: $schema=../schemas/mapping.schema.json
croissant: .biotope/datasets/data/registry.jsonld
entities:
  gene:
    record_set: genes
    id: {field: registry_id, transform: as_curie, args: {prefix: registry}}
    properties:
      symbol: symbol
      name: name
      ncbi_id: ncbi_id
      aliases: {field: aliases, split: ";"}
