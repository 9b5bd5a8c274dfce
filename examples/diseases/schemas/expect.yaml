# What a build must meet before it replaces the last one.
- {nodes: "*", source: "*", max_drop: 5%}
- {edges: "*", max_drop: 5%, max_growth: 25%}
- {merged: disease, max: 0}  # read each in `biotope diff`, then pass --accept-changes
- {split: disease, max: 0}
- {nodes: disease, min: 20000}
- {nodes: phenotype, min: 18000}
- {edges: has_phenotype, min: 200000}
- {edges: lacks_phenotype, min: 500}
- {orphans: "*", max: 0}
- {filled: "*.name", min: 100%}
- {ids_per_node: disease, max: 60}
- name: nearly all diseases have a Mondo id
  sql: SELECT count(*) FROM disease WHERE id NOT LIKE 'MONDO:%' HAVING count(*) > 500

# The warnings that `--strict` lets pass.
- {allow: duplicates_in_source}  # HPO annotates many diseases under both their OMIM and their Orphanet id
- {allow: refused_links}         # cross-references that would merge two diseases
- {allow: character_replaced}    # one definition has a line break, which KGX's TSV cannot hold
