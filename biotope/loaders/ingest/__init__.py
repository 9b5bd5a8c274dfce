"""Turn names into ids and skip duplicates, as `.nmap`, `.dupmap` and `kvp.map` files say."""
