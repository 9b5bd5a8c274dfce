disease:
  prefixes: [MONDO, DOID, OMIM, orphanet]  # which id stays
  unique: [MONDO, DOID]                    # no disease has two ids of one of these
  links: [mondo, doid]                     # whose links count first
