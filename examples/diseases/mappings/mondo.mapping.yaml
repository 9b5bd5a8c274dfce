# Mondo's exact matches: they say which ids are one disease, and give it Mondo's name.
croissant: .biotope/datasets/data/mondo.jsonld
entities:
  disease:
    - {record_set: mondo_exactmatch_doid.sssom, id: subject_id, properties: {name: subject_label}}
    - {record_set: mondo_exactmatch_omim.sssom, id: subject_id, properties: {name: subject_label}}
    - {record_set: mondo_exactmatch_orphanet.sssom, id: subject_id, properties: {name: subject_label}}
links:
  exact_match:
    - {entity: disease, record_set: mondo_exactmatch_doid.sssom, sssom: true}
    - {entity: disease, record_set: mondo_exactmatch_mesh.sssom, sssom: true}
    - {entity: disease, record_set: mondo_exactmatch_ncit.sssom, sssom: true}
    - {entity: disease, record_set: mondo_exactmatch_omim.sssom, sssom: true}
    - {entity: disease, record_set: mondo_exactmatch_orphanet.sssom, sssom: true}
    - {entity: disease, record_set: mondo_exactmatch_sctid.sssom, sssom: true}
    - {entity: disease, record_set: mondo_exactmatch_umls.sssom, sssom: true}
