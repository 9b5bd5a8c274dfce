# Each prefix as Biolink spells it.
- {prefix: MESH}
- {prefix: NCIT, prefix_synonyms: [NCI]}
- {prefix: OMIM, prefix_synonyms: [MIM]}
- {prefix: orphanet, prefix_synonyms: [ORDO, ORPHA]}
- {prefix: SNOMEDCT, prefix_synonyms: [SCTID, "SNOMEDCT_US_*"]}
- {prefix: UMLS, prefix_synonyms: [UMLS_CUI]}
