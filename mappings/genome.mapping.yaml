# yaml-language-server: $schema=../schemas/mapping.schema.json
croissant: .biotope/datasets/data/genome.jsonld
entities:
  gene:
    record_set: genes
    id: {field: gene_id, transform: as_curie, args: {prefix: ensembl}}
    properties:
      symbol: symbol
      name: description
      chromosome: chromosome
