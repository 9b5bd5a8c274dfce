name: example
purpose: Which genes are tied to which inherited diseases?
required_entities: [gene, disease]
required_relations: [gene associated with disease, drug treats disease]
data_sources: [three small sources written for this example]
