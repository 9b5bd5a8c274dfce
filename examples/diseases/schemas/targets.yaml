kgx:
  sources: {hpo: "infores:hpo", mondo: "infores:mondo", doid: "infores:disease-ontology", derived: "infores:hpo"}
