-- mappings/clinic.mapping.yaml:8 entities.disease.record_set
-- json_structure
WITH numbered AS NOT MATERIALIZED (
  SELECT json, json_structure(json) AS structure, row_number() OVER () AS n, NULL AS example
  FROM (
    FROM read_json_objects('PROJECT/data/clinic/diseases.jsonl', format = 'newline_delimited', compression = 'uncompressed', hive_partitioning = false, maximum_object_size = 16777216) LIMIT 2000
  )
),
firsts AS NOT MATERIALIZED (
  SELECT arg_min(json, n) AS json, min(n) AS n, min(example) AS example
  FROM numbered
  GROUP BY structure
)
SELECT json_structure('[' || string_agg(json, ',' ORDER BY n) || ']') -> 0, min(example)
FROM firsts;

-- mappings/clinic.mapping.yaml:8 entities.disease.record_set
-- records_clinic_diseases_unnumbered
CREATE OR REPLACE TEMP TABLE "records_clinic_diseases_unnumbered" AS
SELECT "code", "name", "genes"
FROM read_json('PROJECT/data/clinic/diseases.jsonl',
  format = 'newline_delimited', compression = 'uncompressed', hive_partitioning = false, maximum_object_size = 16777216, records = true,
  columns = {'code': 'VARCHAR', 'name': 'VARCHAR', 'genes': 'STRUCT("ncbi_id" VARCHAR, "inheritance" VARCHAR)[]'});

-- mappings/clinic.mapping.yaml:8 entities.disease.record_set
-- records_clinic_diseases
CREATE OR REPLACE TEMP VIEW "records_clinic_diseases" AS
SELECT "code", "name", "genes", 0 AS _file, rowid + 1 AS _row
FROM records_clinic_diseases_unnumbered;

-- mappings/clinic.mapping.yaml:8 entities.disease.record_set
-- probe_types
SELECT
  count(list_filter(list_transform("genes", lambda _item: CASE WHEN NOT (CASE WHEN regexp_full_match(struct_extract(_item, 'ncbi_id'), '0|-?[1-9][0-9]{0,17}') THEN TRUE ELSE regexp_full_match(struct_extract(_item, 'ncbi_id'), ' *(0|[-−]?([1-9][0-9]*)) *') AND TRY_CAST(replace(struct_extract(_item, 'ncbi_id'), '−', '-') AS BIGINT) IS NOT NULL END) THEN struct_extract(_item, 'ncbi_id') END), lambda _text: _text IS NOT NULL)[1])
FROM records_clinic_diseases;

-- mappings/clinic.mapping.yaml:7 entities.disease
-- claims_0_disease
COPY (
WITH picked AS NOT MATERIALIZED (
  SELECT "code" AS id, _file, _row, "name"
  FROM records_clinic_diseases
)
SELECT
  CASE WHEN ascii(id) BETWEEN ascii('!') AND ascii('~') OR regexp_matches(id, '[^ \t\n\r\x{A0}]') THEN 'clinic:' || id END AS id,
  _file,
  _row,
  "name"
FROM picked
) TO 'PROJECT/.build.new/graph/claims/disease-from-diseases-DIGEST-0.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:7 entities.disease
-- claims_0_disease_stored
CREATE OR REPLACE TEMP VIEW "claims_0_disease_stored" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/disease-from-diseases-DIGEST-0.parquet'], hive_partitioning = false);

-- mappings/clinic.mapping.yaml:7 entities.disease
-- claims_0_disease_checks
SELECT
  count(CASE WHEN id IS NULL THEN 1 END) AS dropped,
  count(CASE WHEN contains(id, chr(10)) OR contains(id, chr(13)) OR contains(id, chr(0)) THEN 1 END) AS with_line_breaks,
  min(CASE WHEN starts_with(id, 'clinic:clinic:') THEN id WHEN starts_with(id, 'clinic:CLINIC:') THEN id END) AS doubled_prefix
FROM claims_0_disease_stored;

-- mappings/clinic.mapping.yaml:12 entities.gene
-- claims_1_gene
COPY (
WITH each_item AS NOT MATERIALIZED (
  SELECT *, unnest("genes") AS "$item"
  FROM records_clinic_diseases
),
picked AS NOT MATERIALIZED (
  SELECT
    struct_extract("$item", 'ncbi_id') AS id,
    _file,
    _row,
    coalesce(TRY_CAST(struct_extract("$item", 'ncbi_id') AS BIGINT), CAST(replace(struct_extract("$item", 'ncbi_id'), '−', '-') AS BIGINT)) AS "ncbi_id"
  FROM each_item
)
SELECT
  CASE WHEN ascii(id) BETWEEN ascii('!') AND ascii('~') OR regexp_matches(id, '[^ \t\n\r\x{A0}]') THEN 'ncbigene:' || id END AS id,
  _file,
  _row,
  "ncbi_id"
FROM picked
) TO 'PROJECT/.build.new/graph/claims/gene-from-diseases-DIGEST-1.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:12 entities.gene
-- claims_1_gene_stored
CREATE OR REPLACE TEMP VIEW "claims_1_gene_stored" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene-from-diseases-DIGEST-1.parquet'], hive_partitioning = false);

-- mappings/clinic.mapping.yaml:12 entities.gene
-- claims_1_gene_checks
SELECT
  count(CASE WHEN id IS NULL THEN 1 END) AS dropped,
  count(CASE WHEN contains(id, chr(10)) OR contains(id, chr(13)) OR contains(id, chr(0)) THEN 1 END) AS with_line_breaks,
  min(CASE WHEN starts_with(id, 'ncbigene:ncbigene:') THEN id WHEN starts_with(id, 'ncbigene:NCBIGENE:') THEN id END) AS doubled_prefix
FROM claims_1_gene_stored;

-- mappings/clinic.mapping.yaml:19 relations.gene_associated_with_disease
-- claims_2_gene_associated_with_disease
COPY (
WITH each_item AS NOT MATERIALIZED (
  SELECT *, unnest("genes") AS "$item"
  FROM records_clinic_diseases
),
picked AS NOT MATERIALIZED (
  SELECT
    struct_extract("$item", 'ncbi_id') AS source,
    "code" AS target,
    _file,
    _row,
    struct_extract("$item", 'inheritance') AS "inheritance"
  FROM each_item
)
SELECT
  CASE WHEN ascii(source) BETWEEN ascii('!') AND ascii('~') OR regexp_matches(source, '[^ \t\n\r\x{A0}]') THEN 'ncbigene:' || source END AS source,
  CASE WHEN ascii(target) BETWEEN ascii('!') AND ascii('~') OR regexp_matches(target, '[^ \t\n\r\x{A0}]') THEN 'clinic:' || target END AS target,
  _file,
  _row,
  "inheritance"
FROM picked
) TO 'PROJECT/.build.new/graph/claims/gene_associated_with_disease-from-diseases-DIGEST-2.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:19 relations.gene_associated_with_disease
-- claims_2_gene_associated_with_disease_stored
CREATE OR REPLACE TEMP VIEW "claims_2_gene_associated_with_disease_stored" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene_associated_with_disease-from-diseases-DIGEST-2.parquet'], hive_partitioning = false);

-- mappings/clinic.mapping.yaml:19 relations.gene_associated_with_disease
-- claims_2_gene_associated_with_disease_checks
SELECT
  count(CASE WHEN source IS NULL OR target IS NULL THEN 1 END) AS dropped,
  count(CASE WHEN contains(source, chr(10)) OR contains(source, chr(13)) OR contains(source, chr(0)) OR contains(target, chr(10)) OR contains(target, chr(13)) OR contains(target, chr(0)) THEN 1 END) AS with_line_breaks,
  min(CASE WHEN starts_with(source, 'ncbigene:ncbigene:') THEN source WHEN starts_with(source, 'ncbigene:NCBIGENE:') THEN source WHEN starts_with(target, 'clinic:clinic:') THEN target WHEN starts_with(target, 'clinic:CLINIC:') THEN target END) AS doubled_prefix
FROM claims_2_gene_associated_with_disease_stored;

-- mappings/genome.mapping.yaml:5 entities.gene.record_set
-- records_genome_genes_unnumbered
CREATE OR REPLACE TEMP TABLE "records_genome_genes_unnumbered" AS
SELECT "gene_id", "symbol", "description", "chromosome"
FROM read_csv('PROJECT/data/genome/genes.csv',
  delim = ',', quote = '"', escape = '"', new_line = '\n', skip = 1, header = false, auto_detect = false,
  compression = 'uncompressed', hive_partitioning = false, max_line_size = 2000000,
  columns = {'gene_id': 'VARCHAR', 'symbol': 'VARCHAR', 'description': 'VARCHAR', 'chromosome': 'VARCHAR'})
WHERE CASE WHEN "gene_id" >= '!' THEN TRUE ELSE trim(concat("gene_id", "symbol", "description", "chromosome"), ' ') <> '' END;

-- mappings/genome.mapping.yaml:5 entities.gene.record_set
-- records_genome_genes
CREATE OR REPLACE TEMP VIEW "records_genome_genes" AS
SELECT "gene_id", "symbol", "description", "chromosome", 0 AS _file, rowid + 1 AS _row
FROM records_genome_genes_unnumbered;

-- mappings/genome.mapping.yaml:5 entities.gene.record_set
-- records_genome_genes_check
SELECT
  count(*) AS _rows,
  count(CASE WHEN (strlen("description") = 11 OR "description" < '!' OR "description" >= chr(65279) OR ends_with("description", ' ')) AND lower(trim(replace("description", chr(65279), ''))) = lower('description') AND (strlen("chromosome") = 10 OR "chromosome" < '!' OR "chromosome" >= chr(65279) OR ends_with("chromosome", ' ')) AND lower(trim(replace("chromosome", chr(65279), ''))) = lower('chromosome') THEN 1 END) AS _repeated_headers
FROM records_genome_genes;

-- mappings/genome.mapping.yaml:4 entities.gene
-- claims_3_gene
COPY (
WITH picked AS NOT MATERIALIZED (
  SELECT "gene_id" AS id, _file, _row, "symbol", "description" AS "name", "chromosome"
  FROM records_genome_genes
)
SELECT
  CASE WHEN ascii(id) BETWEEN ascii('!') AND ascii('~') OR regexp_matches(id, '[^ \t\n\r\x{A0}]') THEN 'ensembl:' || id END AS id,
  _file,
  _row,
  "symbol",
  "name",
  "chromosome"
FROM picked
) TO 'PROJECT/.build.new/graph/claims/gene-from-genes-DIGEST-0.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/genome.mapping.yaml:4 entities.gene
-- claims_3_gene_stored
CREATE OR REPLACE TEMP VIEW "claims_3_gene_stored" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene-from-genes-DIGEST-0.parquet'], hive_partitioning = false);

-- mappings/genome.mapping.yaml:4 entities.gene
-- claims_3_gene_checks
SELECT
  count(CASE WHEN id IS NULL THEN 1 END) AS dropped,
  count(CASE WHEN contains(id, chr(10)) OR contains(id, chr(13)) OR contains(id, chr(0)) THEN 1 END) AS with_line_breaks,
  min(CASE WHEN starts_with(id, 'ensembl:ensembl:') THEN id WHEN starts_with(id, 'ensembl:ENSEMBL:') THEN id END) AS doubled_prefix
FROM claims_3_gene_stored;

-- mappings/registry.mapping.yaml:5 entities.gene.record_set
-- records_registry_genes_unnumbered
CREATE OR REPLACE TEMP TABLE "records_registry_genes_unnumbered" AS
SELECT "registry_id", "symbol", "name", "ncbi_id", "aliases"
FROM read_csv('PROJECT/data/registry/genes.tsv',
  delim = E'\x09', quote = '', escape = '', new_line = '\n', skip = 1, header = false, auto_detect = false,
  compression = 'uncompressed', hive_partitioning = false, max_line_size = 2000000,
  columns = {'registry_id': 'VARCHAR', 'symbol': 'VARCHAR', 'name': 'VARCHAR', 'ncbi_id': 'VARCHAR', 'aliases': 'VARCHAR'})
WHERE CASE WHEN "registry_id" >= '!' THEN TRUE ELSE trim(concat("registry_id", "symbol", "name", "ncbi_id", "aliases"), ' ') <> '' END;

-- mappings/registry.mapping.yaml:5 entities.gene.record_set
-- records_registry_genes
CREATE OR REPLACE TEMP VIEW "records_registry_genes" AS
SELECT "registry_id", "symbol", "name", "ncbi_id", "aliases", 0 AS _file, rowid + 1 AS _row
FROM records_registry_genes_unnumbered;

-- mappings/registry.mapping.yaml:5 entities.gene.record_set
-- records_registry_genes_check
SELECT
  count(*) AS _rows,
  count(CASE WHEN (strlen("ncbi_id") = 7 OR "ncbi_id" < '!' OR "ncbi_id" >= chr(65279) OR ends_with("ncbi_id", ' ')) AND lower(trim(replace("ncbi_id", chr(65279), ''))) = lower('ncbi_id') AND (strlen("aliases") = 7 OR "aliases" < '!' OR "aliases" >= chr(65279) OR ends_with("aliases", ' ')) AND lower(trim(replace("aliases", chr(65279), ''))) = lower('aliases') THEN 1 END) AS _repeated_headers
FROM records_registry_genes;

-- mappings/registry.mapping.yaml:5 entities.gene.record_set
-- probe_types
SELECT
  count(CASE WHEN NOT (CASE WHEN regexp_full_match("ncbi_id", '0|-?[1-9][0-9]{0,17}') THEN TRUE ELSE regexp_full_match("ncbi_id", ' *(0|[-−]?([1-9][0-9]*)) *') AND TRY_CAST(replace("ncbi_id", '−', '-') AS BIGINT) IS NOT NULL END) THEN "ncbi_id" END)
FROM records_registry_genes;

-- mappings/registry.mapping.yaml:4 entities.gene
-- claims_4_gene
COPY (
WITH picked AS NOT MATERIALIZED (
  SELECT
    "registry_id" AS id,
    _file,
    _row,
    "symbol",
    "name",
    coalesce(TRY_CAST("ncbi_id" AS BIGINT), CAST(replace("ncbi_id", '−', '-') AS BIGINT)) AS "ncbi_id",
    list_filter(list_transform(string_split("aliases", ';'), lambda _item: trim(_item, ' ' || chr(9) || chr(10) || chr(13) || chr(160))), lambda _item: _item <> '') AS "aliases"
  FROM records_registry_genes
)
SELECT
  CASE WHEN ascii(id) BETWEEN ascii('!') AND ascii('~') OR regexp_matches(id, '[^ \t\n\r\x{A0}]') THEN 'registry:' || id END AS id,
  _file,
  _row,
  "symbol",
  "name",
  "ncbi_id",
  "aliases"
FROM picked
) TO 'PROJECT/.build.new/graph/claims/gene-from-genes-DIGEST-0.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/registry.mapping.yaml:4 entities.gene
-- claims_4_gene_stored
CREATE OR REPLACE TEMP VIEW "claims_4_gene_stored" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene-from-genes-DIGEST-0.parquet'], hive_partitioning = false);

-- mappings/registry.mapping.yaml:4 entities.gene
-- claims_4_gene_checks
SELECT
  count(CASE WHEN id IS NULL THEN 1 END) AS dropped,
  count(CASE WHEN contains(id, chr(10)) OR contains(id, chr(13)) OR contains(id, chr(0)) THEN 1 END) AS with_line_breaks,
  min(CASE WHEN starts_with(id, 'registry:registry:') THEN id WHEN starts_with(id, 'registry:REGISTRY:') THEN id END) AS doubled_prefix
FROM claims_4_gene_stored;

-- mappings/clinic.mapping.yaml:7 entities.disease
-- slot_0_clinic_disease_file
CREATE OR REPLACE TEMP VIEW "slot_0_clinic_disease_file" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/disease-from-diseases-DIGEST-0.parquet'], hive_partitioning = false);

-- mappings/clinic.mapping.yaml:7 entities.disease
-- slot_0_clinic_disease
CREATE OR REPLACE TEMP VIEW "slot_0_clinic_disease" AS
SELECT *, (CAST(0 AS BIGINT) << 48) + _n AS _claim
FROM slot_0_clinic_disease_file;

-- mappings/clinic.mapping.yaml:12 entities.gene
-- slot_1_clinic_gene_file
CREATE OR REPLACE TEMP VIEW "slot_1_clinic_gene_file" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene-from-diseases-DIGEST-1.parquet'], hive_partitioning = false);

-- mappings/clinic.mapping.yaml:12 entities.gene
-- slot_1_clinic_gene
CREATE OR REPLACE TEMP VIEW "slot_1_clinic_gene" AS
SELECT *, (CAST(1 AS BIGINT) << 48) + _n AS _claim
FROM slot_1_clinic_gene_file;

-- mappings/genome.mapping.yaml:4 entities.gene
-- slot_3_genome_gene_file
CREATE OR REPLACE TEMP VIEW "slot_3_genome_gene_file" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene-from-genes-DIGEST-0.parquet'], hive_partitioning = false);

-- mappings/genome.mapping.yaml:4 entities.gene
-- slot_3_genome_gene
CREATE OR REPLACE TEMP VIEW "slot_3_genome_gene" AS
SELECT *, (CAST(3 AS BIGINT) << 48) + _n AS _claim
FROM slot_3_genome_gene_file;

-- mappings/registry.mapping.yaml:4 entities.gene
-- slot_4_registry_gene_file
CREATE OR REPLACE TEMP VIEW "slot_4_registry_gene_file" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene-from-genes-DIGEST-0.parquet'], hive_partitioning = false);

-- mappings/registry.mapping.yaml:4 entities.gene
-- slot_4_registry_gene
CREATE OR REPLACE TEMP VIEW "slot_4_registry_gene" AS
SELECT *, (CAST(4 AS BIGINT) << 48) + _n AS _claim
FROM slot_4_registry_gene_file;

-- identity: which ids are one node
-- claimed_ids
CREATE OR REPLACE TEMP VIEW "claimed_ids" AS
SELECT id, _claim, 0 AS kind FROM slot_0_clinic_disease
UNION ALL
SELECT id, _claim, 1 AS kind FROM slot_1_clinic_gene
UNION ALL
SELECT id, _claim, 1 AS kind FROM slot_3_genome_gene
UNION ALL
SELECT id, _claim, 1 AS kind FROM slot_4_registry_gene;

-- identity: which ids are one node
-- ids
CREATE OR REPLACE TEMP TABLE "ids" AS
SELECT
  id,
  min(_claim) AS vertex,
  min(kind) AS kind,
  min(kind) <> max(kind) AS has_several_entities,
  (min(_claim) >> 48) <> (max(_claim) >> 48) AS has_several_slots
FROM claimed_ids
GROUP BY id;

-- identity: which ids are one node
-- ids_by_slot
SELECT (vertex >> 48) AS slot, count(*), bool_or(has_several_entities)
FROM ids
GROUP BY (vertex >> 48);

-- schemas/clinic_keys.properties:1 Gene.key_ncbi
-- key_0_values
CREATE OR REPLACE TEMP TABLE "key_0_values" AS
SELECT _claim, _claim AS _vertex, _lists_key, "ncbiId"
FROM (
  SELECT id, _claim, FALSE AS _lists_key, "ncbi_id" AS "ncbiId"
  FROM slot_4_registry_gene
)
WHERE "ncbiId" IS NOT NULL
UNION ALL
SELECT k._claim, i.vertex AS _vertex, k._lists_key, k."ncbiId"
FROM (
  SELECT id, min(_claim) AS _claim, bool_or(_lists_key) AS _lists_key, "ncbiId"
  FROM (
    SELECT id, _claim, TRUE AS _lists_key, "ncbi_id" AS "ncbiId"
    FROM slot_1_clinic_gene
  )
  WHERE "ncbiId" IS NOT NULL
  GROUP BY id, (_claim >> 48), "ncbiId"
) k
JOIN ids i ON i.id = k.id;

-- schemas/clinic_keys.properties:1 Gene.key_ncbi
-- key_0_shared
CREATE OR REPLACE TEMP TABLE "key_0_shared" AS
SELECT
  "ncbiId",
  min(_claim) AS _first_claim,
  max(_claim) AS _last_claim,
  min(_vertex) AS _first_vertex,
  FALSE AS _is_pair
FROM (
  SELECT k._claim, k._vertex, k._lists_key, k."ncbiId"
  FROM key_0_values k
)
GROUP BY "ncbiId"
HAVING min(_vertex) <> max(_vertex) AND bool_or(_lists_key);

-- schemas/clinic_keys.properties:1 Gene.key_ncbi
-- key_0_matches
CREATE OR REPLACE TEMP TABLE "key_0_matches" AS
SELECT _claim AS claim, _vertex AS vertex, _first_claim AS key_value_id, _first_vertex AS link_to
FROM (
  SELECT k._claim, k._vertex, k._lists_key, k."ncbiId"
  FROM key_0_values k
)
JOIN key_0_shared USING ("ncbiId");

-- schemas/genome_keys.properties:1 Gene.key_symbol
-- key_1_values
CREATE OR REPLACE TEMP VIEW "key_1_values" AS
SELECT _claim, _claim AS _vertex, _lists_key, "symbol"
FROM (
  SELECT
    id,
    _claim,
    TRUE AS _lists_key,
    CASE WHEN ascii("symbol") BETWEEN ascii('!') AND ascii('~') OR regexp_matches("symbol", '[^ \t\n\r\x{A0}]') THEN "symbol" END AS "symbol"
  FROM slot_3_genome_gene
)
WHERE "symbol" IS NOT NULL
UNION ALL
SELECT _claim, _claim AS _vertex, _lists_key, "symbol"
FROM (
  SELECT
    id,
    _claim,
    FALSE AS _lists_key,
    CASE WHEN ascii("symbol") BETWEEN ascii('!') AND ascii('~') OR regexp_matches("symbol", '[^ \t\n\r\x{A0}]') THEN "symbol" END AS "symbol"
  FROM slot_4_registry_gene
)
WHERE "symbol" IS NOT NULL;

-- schemas/genome_keys.properties:1 Gene.key_symbol
-- key_1_shared
CREATE OR REPLACE TEMP TABLE "key_1_shared" AS
SELECT
  "symbol",
  min(_claim) AS _first_claim,
  max(_claim) AS _last_claim,
  min(_claim) AS _first_vertex,
  count(*) = 2 AS _is_pair
FROM (
  SELECT k._claim, k._vertex, k._lists_key, k."symbol"
  FROM key_1_values k
)
GROUP BY "symbol"
HAVING min(_claim) <> max(_claim) AND bool_or(_lists_key);

-- schemas/genome_keys.properties:1 Gene.key_symbol
-- key_1_others
CREATE OR REPLACE TEMP TABLE "key_1_others" AS
SELECT *
FROM key_1_shared
WHERE NOT _is_pair;

-- schemas/genome_keys.properties:1 Gene.key_symbol
-- key_1_others_count
SELECT count(*) FROM key_1_others;

-- schemas/genome_keys.properties:1 Gene.key_symbol
-- key_1_matches
CREATE OR REPLACE TEMP TABLE "key_1_matches" AS
SELECT
  _first_claim AS claim,
  _first_claim AS vertex,
  _first_claim AS key_value_id,
  _first_vertex AS link_to
FROM key_1_shared
WHERE _is_pair
UNION ALL
SELECT
  _last_claim AS claim,
  _last_claim AS vertex,
  _first_claim AS key_value_id,
  _first_vertex AS link_to
FROM key_1_shared
WHERE _is_pair;

-- identity: which ids are one node
-- round_0_links_0
CREATE OR REPLACE TEMP TABLE "round_0_links_0" AS
SELECT a, b
FROM (
  SELECT vertex AS a, link_to AS b FROM key_0_matches
  UNION ALL
  SELECT vertex AS a, link_to AS b FROM key_1_matches
)
WHERE a <> b;

-- identity: which ids are one node
-- round_0_links_0_count
SELECT count(*) FROM round_0_links_0;

-- identity: which ids are one node
-- round_0_labels_0
CREATE OR REPLACE TEMP TABLE "round_0_labels_0" AS
WITH both_ways AS NOT MATERIALIZED (
  SELECT a, b FROM round_0_links_0
  UNION ALL
  SELECT b, a FROM round_0_links_0
)
SELECT a AS vertex, least(a, min(b)) AS root
FROM both_ways
GROUP BY a;

-- identity: which ids are one node
-- round_0_links_1
CREATE OR REPLACE TEMP TABLE "round_0_links_1" AS
SELECT DISTINCT least(of_a.root, of_b.root) AS a, greatest(of_a.root, of_b.root) AS b
FROM round_0_links_0 link
JOIN round_0_labels_0 of_a ON of_a.vertex = link.a
JOIN round_0_labels_0 of_b ON of_b.vertex = link.b
WHERE of_a.root <> of_b.root;

-- identity: which ids are one node
-- round_0_links_1_count
SELECT count(*) FROM round_0_links_1;

-- identity: which ids are one node
-- round_0_labels_1
CREATE OR REPLACE TEMP TABLE "round_0_labels_1" AS
WITH both_ways AS NOT MATERIALIZED (
  SELECT a, b FROM round_0_links_1
  UNION ALL
  SELECT b, a FROM round_0_links_1
)
SELECT
  a AS vertex,
  CASE WHEN hash(a, 1) < min(hash(b, 1)) THEN a ELSE arg_min(b, hash(b, 1)) END AS root
FROM both_ways
GROUP BY a;

-- identity: which ids are one node
-- round_0_links_2
CREATE OR REPLACE TEMP TABLE "round_0_links_2" AS
SELECT DISTINCT least(of_a.root, of_b.root) AS a, greatest(of_a.root, of_b.root) AS b
FROM round_0_links_1 link
JOIN round_0_labels_1 of_a ON of_a.vertex = link.a
JOIN round_0_labels_1 of_b ON of_b.vertex = link.b
WHERE of_a.root <> of_b.root;

-- identity: which ids are one node
-- round_0_links_2_count
SELECT count(*) FROM round_0_links_2;

-- identity: which ids are one node
-- round_0_roots_0
CREATE OR REPLACE TEMP TABLE "round_0_roots_0" AS
SELECT earlier.vertex, coalesce(later.root, earlier.root) AS root
FROM round_0_labels_0 earlier
LEFT JOIN round_0_labels_1 later ON later.vertex = earlier.root;

-- identity: which ids are one node
-- key_matches
CREATE OR REPLACE TEMP VIEW "key_matches" AS
SELECT claim, vertex, 0 AS key, key_value_id FROM key_0_matches
UNION ALL
SELECT claim, vertex, 1 AS key, key_value_id FROM key_1_matches;

-- identity: which ids are one node
-- ids_with_roots
CREATE OR REPLACE TEMP TABLE "ids_with_roots" AS
SELECT
  id,
  vertex,
  kind,
  has_several_slots,
  coalesce(root, CASE WHEN has_several_entities THEN vertex END) AS root
FROM ids
LEFT JOIN round_0_roots_0 USING (vertex);

-- identity: which ids are one node
-- merged_ids
CREATE OR REPLACE TEMP TABLE "merged_ids" AS
SELECT root, id, vertex AS claim
FROM ids_with_roots
WHERE root IS NOT NULL AND NOT has_several_slots
UNION ALL
SELECT root, id, min(_claim)
FROM claimed_ids
JOIN ids_with_roots USING (id)
WHERE root IS NOT NULL AND has_several_slots
GROUP BY root, id, (_claim >> 48);

-- identity: which ids are one node
-- merged_id_entities
CREATE OR REPLACE TEMP VIEW "merged_id_entities" AS
SELECT
  root,
  id,
  claim,
  CASE (claim >> 48) WHEN 0 THEN 0 WHEN 1 THEN 1 WHEN 3 THEN 1 WHEN 4 THEN 1 END AS kind
FROM merged_ids;

-- identity: which ids are one node
-- clusters
CREATE OR REPLACE TEMP TABLE "clusters" AS
WITH ranked AS NOT MATERIALIZED (
  SELECT
    root,
    merged.id,
    claim,
    kind,
    CASE kind
      WHEN 0 THEN '0000'
      WHEN 1 THEN CASE (claim >> 48) WHEN 1 THEN '0002' WHEN 3 THEN '0000' WHEN 4 THEN '0001' END
    END AS source_rank
  FROM merged_id_entities merged
)
SELECT root, min(kind) AS kind, min(claim) AS element, substr(min(source_rank || id), 4 + 1) AS node
FROM ranked
GROUP BY root;

-- identity: which ids are one node
-- identity
CREATE OR REPLACE TEMP TABLE "identity" AS
SELECT
  own.id,
  own.vertex,
  coalesce(merged.node, own.id) AS node,
  coalesce(merged.element, own.vertex) AS element,
  coalesce(merged.kind, own.kind) AS kind
FROM ids_with_roots own
LEFT JOIN clusters merged ON merged.root = own.root;

-- identity: what merged, and why
-- identity_checksums
SELECT
  kind,
  CAST(bit_xor(hash(xor(hash(vertex), CAST(element * 2 + CAST(id = node AS BIGINT) AS UBIGINT)))) AS VARCHAR),
  bool_or(id <> node),
  max(vertex) >= (CAST(1 AS BIGINT) << 62)
FROM identity
GROUP BY kind;

-- identity: what merged, and why
-- gene_prefixes
WITH sampled AS NOT MATERIALIZED (
  SELECT regexp_extract(id, '^([A-Za-z][A-Za-z0-9]*[:_]+)', 1) AS prefix
  FROM identity
  WHERE kind IN (1) /* gene */
)
SELECT prefix
FROM sampled
GROUP BY prefix
ORDER BY count(*) DESC, prefix
LIMIT 200;

-- identity: what merged, and why
-- store_aliases
COPY (
SELECT id, node
FROM identity
WHERE id <> node
ORDER BY element, vertex
) TO 'PROJECT/.build.new/graph/aliases.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- identity: what merged, and why
-- store_matches
COPY (
SELECT claim, key, key_value_id AS hub
FROM key_matches
ORDER BY key, claim, hub
) TO 'PROJECT/.build.new/graph/matches.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- identity: what merged, and why
-- store_duplicates
COPY (
WITH with_sources AS NOT MATERIALIZED (
  SELECT
    root,
    id,
    claim,
    CAST(CASE (claim >> 48) WHEN 0 THEN 'clinic' WHEN 1 THEN 'clinic' WHEN 3 THEN 'genome' WHEN 4 THEN 'registry' END AS VARCHAR) AS source
  FROM merged_ids
),
repeated AS NOT MATERIALIZED (
  SELECT root, source
  FROM with_sources
  GROUP BY root, source
  HAVING count(*) > 1
),
duplicates AS NOT MATERIALIZED (
  SELECT source, id, min(claim) AS claim, count(*) OVER (PARTITION BY root, source) AS id_count
  FROM with_sources
  SEMI JOIN repeated USING (root, source)
  GROUP BY root, source, id
)
SELECT node, source, id, claim
FROM duplicates
JOIN identity USING (id)
WHERE id_count > 1
ORDER BY element, claim
) TO 'PROJECT/.build.new/graph/duplicates.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:7 disease
-- disease_nodes
CREATE OR REPLACE TEMP TABLE "disease_nodes" AS
SELECT
  element AS _element,
  node AS id,
  list_sort(list(id) FILTER (WHERE id <> node)) AS same_as,
  min(CASE WHEN (vertex >> 48) IN (0) THEN vertex END) AS _slot_0_clinic_claim,
  count(CASE WHEN (vertex >> 48) IN (0) THEN 1 END)
    > CASE WHEN min(CASE WHEN (vertex >> 48) IN (0) THEN vertex END) IS NULL THEN 0 ELSE 1 END AS _has_slot_twice
FROM identity
WHERE kind IN (0) /* disease */
GROUP BY element, node;

-- mappings/clinic.mapping.yaml:7 disease
-- disease_has_slot_twice
SELECT 1 FROM disease_nodes WHERE _has_slot_twice LIMIT 1;

-- mappings/clinic.mapping.yaml:7 disease
-- disease_claims
CREATE OR REPLACE TEMP VIEW "disease_claims" AS
SELECT own.element AS _element, _claim, _file, _row, claimed."name"
FROM (
  SELECT id, _claim, _file, _row, "name"
  FROM slot_0_clinic_disease
) claimed
JOIN (SELECT id, vertex, element FROM identity WHERE kind IN (0) /* disease */) own ON own.vertex = _claim;

-- mappings/clinic.mapping.yaml:7 disease
-- disease_winners
CREATE OR REPLACE TEMP TABLE "disease_winners" AS
WITH slot_0_clinic AS NOT MATERIALIZED (
  SELECT id, _claim, _file, _row, "name"
  FROM slot_0_clinic_disease
)
SELECT
  node._element, node.id, node.same_as,
  slot_0_clinic."name" AS "name",
  CASE WHEN slot_0_clinic."name" IS NOT NULL THEN node._slot_0_clinic_claim END AS "name__claim"
FROM disease_nodes node
LEFT JOIN slot_0_clinic ON slot_0_clinic._claim = node._slot_0_clinic_claim;

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_nodes
CREATE OR REPLACE TEMP TABLE "gene_nodes" AS
SELECT element AS _element, node AS id, list_sort(list(id) FILTER (WHERE id <> node)) AS same_as
FROM identity
WHERE kind IN (1) /* gene */
GROUP BY element, node;

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_claims
CREATE OR REPLACE TEMP TABLE "gene_claims" AS
SELECT
  own.element AS _element,
  _claim, _file, _row,
  claimed."ncbi_id",
  claimed."symbol",
  claimed."name",
  claimed."chromosome",
  claimed."aliases"
FROM (
  SELECT
    id, _claim, _file, _row,
    "ncbi_id",
    CAST(NULL AS VARCHAR) AS "symbol",
    CAST(NULL AS VARCHAR) AS "name",
    CAST(NULL AS VARCHAR) AS "chromosome",
    CAST(NULL AS VARCHAR[]) AS "aliases"
  FROM slot_1_clinic_gene
  UNION ALL
  SELECT
    id, _claim, _file, _row,
    CAST(NULL AS BIGINT) AS "ncbi_id",
    "symbol",
    "name",
    "chromosome",
    CAST(NULL AS VARCHAR[]) AS "aliases"
  FROM slot_3_genome_gene
  UNION ALL
  SELECT
    id, _claim, _file, _row,
    "ncbi_id",
    "symbol",
    "name",
    CAST(NULL AS VARCHAR) AS "chromosome",
    "aliases"
  FROM slot_4_registry_gene
) claimed
JOIN (SELECT id, vertex, element FROM identity WHERE kind IN (1) /* gene */) own ON own.id = claimed.id;

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_claims_count
SELECT count(*), count(DISTINCT _element)
FROM gene_claims;

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_winners
CREATE OR REPLACE TEMP TABLE "gene_winners" AS
WITH ordered AS NOT MATERIALIZED (
  SELECT
    *,
    (CAST(CASE (_claim >> 48) WHEN 3 THEN 1 WHEN 4 THEN 3 WHEN 1 THEN 4 END AS BIGINT) << 48) + _claim % (CAST(1 AS BIGINT) << 48) AS "ncbi_id__order",
    (CAST(CASE (_claim >> 48) WHEN 4 THEN 1 WHEN 3 THEN 3 WHEN 1 THEN 4 END AS BIGINT) << 48) + _claim % (CAST(1 AS BIGINT) << 48) AS "name__order"
  FROM gene_claims
),
best AS NOT MATERIALIZED (
  SELECT
    _element,
    arg_min("ncbi_id", CASE WHEN "ncbi_id" IS NOT NULL THEN "ncbi_id__order" END) AS "ncbi_id",
    min(CASE WHEN "ncbi_id" IS NOT NULL THEN "ncbi_id__order" END) AS "ncbi_id__best",
    arg_min("symbol", CASE WHEN "symbol" IS NOT NULL THEN "ncbi_id__order" END) AS "symbol",
    min(CASE WHEN "symbol" IS NOT NULL THEN "ncbi_id__order" END) AS "symbol__best",
    arg_min("name", CASE WHEN "name" IS NOT NULL THEN "name__order" END) AS "name",
    min(CASE WHEN "name" IS NOT NULL THEN "name__order" END) AS "name__best",
    arg_min("chromosome", CASE WHEN "chromosome" IS NOT NULL THEN "ncbi_id__order" END) AS "chromosome",
    min(CASE WHEN "chromosome" IS NOT NULL THEN "ncbi_id__order" END) AS "chromosome__best",
    arg_min("aliases", CASE WHEN "aliases" IS NOT NULL THEN "ncbi_id__order" END) AS "aliases",
    min(CASE WHEN "aliases" IS NOT NULL THEN "ncbi_id__order" END) AS "aliases__best"
  FROM ordered
  GROUP BY _element
)
SELECT
  _element,
  "ncbi_id",
  (CAST(CASE ("ncbi_id__best" >> 48) WHEN 1 THEN 3 WHEN 3 THEN 4 WHEN 4 THEN 1 END AS BIGINT) << 48) + "ncbi_id__best" % (CAST(1 AS BIGINT) << 48) AS "ncbi_id__claim",
  "symbol",
  (CAST(CASE ("symbol__best" >> 48) WHEN 1 THEN 3 WHEN 3 THEN 4 WHEN 4 THEN 1 END AS BIGINT) << 48) + "symbol__best" % (CAST(1 AS BIGINT) << 48) AS "symbol__claim",
  "name",
  (CAST(CASE ("name__best" >> 48) WHEN 1 THEN 4 WHEN 3 THEN 3 WHEN 4 THEN 1 END AS BIGINT) << 48) + "name__best" % (CAST(1 AS BIGINT) << 48) AS "name__claim",
  "chromosome",
  (CAST(CASE ("chromosome__best" >> 48) WHEN 1 THEN 3 WHEN 3 THEN 4 WHEN 4 THEN 1 END AS BIGINT) << 48) + "chromosome__best" % (CAST(1 AS BIGINT) << 48) AS "chromosome__claim",
  "aliases",
  (CAST(CASE ("aliases__best" >> 48) WHEN 1 THEN 3 WHEN 3 THEN 4 WHEN 4 THEN 1 END AS BIGINT) << 48) + "aliases__best" % (CAST(1 AS BIGINT) << 48) AS "aliases__claim"
FROM best;

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_losers
CREATE OR REPLACE TEMP TABLE "gene_losers" AS
SELECT
  claimed._element, _claim, _file, _row,
  CASE WHEN claimed."ncbi_id" <> won."ncbi_id" THEN claimed."ncbi_id" END AS "ncbi_id",
  CASE WHEN claimed."ncbi_id" <> won."ncbi_id" THEN won."ncbi_id" END AS "ncbi_id__winning",
  won."ncbi_id__claim",
  CASE WHEN claimed."symbol" <> won."symbol" THEN claimed."symbol" END AS "symbol",
  CASE WHEN claimed."symbol" <> won."symbol" THEN won."symbol" END AS "symbol__winning",
  won."symbol__claim",
  CASE WHEN claimed."name" <> won."name" THEN claimed."name" END AS "name",
  CASE WHEN claimed."name" <> won."name" THEN won."name" END AS "name__winning",
  won."name__claim",
  CASE WHEN claimed."chromosome" <> won."chromosome" THEN claimed."chromosome" END AS "chromosome",
  CASE WHEN claimed."chromosome" <> won."chromosome" THEN won."chromosome" END AS "chromosome__winning",
  won."chromosome__claim",
  CASE WHEN claimed."aliases" <> won."aliases" THEN claimed."aliases" END AS "aliases",
  CASE WHEN claimed."aliases" <> won."aliases" THEN won."aliases" END AS "aliases__winning",
  won."aliases__claim"
FROM gene_claims claimed
JOIN gene_winners won ON won._element = claimed._element
WHERE ((claimed."ncbi_id" <> won."ncbi_id"
  OR claimed."symbol" <> won."symbol")
  OR (claimed."name" <> won."name"
  OR (claimed."chromosome" <> won."chromosome"
  OR claimed."aliases" <> won."aliases")));

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_losers_count
SELECT count("ncbi_id"), count("symbol"), count("name"), count("chromosome"), count("aliases")
FROM gene_losers;

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_conflicts
CREATE OR REPLACE TEMP TABLE "gene_conflicts" AS
WITH lost AS NOT MATERIALIZED (
  SELECT
    _element, _claim, _file, _row,
    'name' AS property,
    "name" AS value,
    "name__claim" AS winner,
    "name__winning" AS winning_value
  FROM gene_losers
  WHERE "name" IS NOT NULL
),
first_in_slot AS NOT MATERIALIZED (
  SELECT
    _element, property, value, winner, winning_value,
    min(_claim) AS claim,
    arg_min(_file, _claim) AS _file,
    arg_min(_row, _claim) AS _row
  FROM lost
  GROUP BY _element, property, value, winner, winning_value, (_claim >> 48)
),
elements AS NOT MATERIALIZED (
  SELECT _element, id, CAST(NULL AS VARCHAR) AS target, FALSE AS _no_target, FALSE AS _no_source
  FROM gene_nodes
)
SELECT
  'gene' AS label,
  id,
  target,
  property,
  claim,
  value,
  winner,
  winning_value,
  _file,
  _row,
  _no_target,
  _no_source,
  _element
FROM first_in_slot
JOIN elements USING (_element);

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- gene_resolved
CREATE OR REPLACE TEMP VIEW "gene_resolved" AS
SELECT node._element, node.id, node.same_as, won.* EXCLUDE (_element)
FROM gene_nodes node
LEFT JOIN gene_winners won ON won._element = node._element;

-- mappings/clinic.mapping.yaml:19 relations.gene_associated_with_disease
-- slot_2_clinic_gene_associated_with_disease_file
CREATE OR REPLACE TEMP VIEW "slot_2_clinic_gene_associated_with_disease_file" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/claims/gene_associated_with_disease-from-diseases-DIGEST-2.parquet'], hive_partitioning = false);

-- mappings/clinic.mapping.yaml:19 relations.gene_associated_with_disease
-- slot_2_clinic_gene_associated_with_disease
CREATE OR REPLACE TEMP VIEW "slot_2_clinic_gene_associated_with_disease" AS
SELECT *, (CAST(2 AS BIGINT) << 48) + _n AS _claim
FROM slot_2_clinic_gene_associated_with_disease_file;

-- mappings/clinic.mapping.yaml:7 disease
-- store_disease
COPY (
SELECT node.id, node."name"
FROM disease_winners node
ORDER BY node._element
) TO 'PROJECT/.build.new/graph/nodes/disease.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:12, mappings/genome.mapping.yaml:4, mappings/registry.mapping.yaml:4 gene
-- store_gene
COPY (
SELECT
  node.id,
  node."ncbi_id",
  node."symbol",
  node."name",
  node."chromosome",
  node."aliases",
  node."same_as"
FROM gene_resolved node
ORDER BY node._element
) TO 'PROJECT/.build.new/graph/nodes/gene.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:19 gene_associated_with_disease
-- gene_associated_with_disease_edges
CREATE OR REPLACE TEMP TABLE "gene_associated_with_disease_edges" AS
WITH followed AS NOT MATERIALIZED (
  SELECT
    coalesce(source_node.node, claimed.source) AS source,
    coalesce(target_node.node, claimed.target) AS target,
    claimed."inheritance",
    _claim,
    NOT coalesce(source_node.kind IN (1) /* gene */, FALSE) AS _no_source,
    NOT coalesce(target_node.kind IN (0) /* disease */, FALSE) AS _no_target
  FROM (
    SELECT source, target, _claim, _file, _row, "inheritance"
    FROM slot_2_clinic_gene_associated_with_disease
  ) claimed
  LEFT JOIN identity source_node ON source_node.id = claimed.source
  LEFT JOIN identity target_node ON target_node.id = claimed.target
)
SELECT
  source,
  target,
  "inheritance",
  min(_claim) AS _claim,
  bool_and(_no_source) AS _no_source,
  bool_and(_no_target) AS _no_target
FROM followed
GROUP BY source, target, "inheritance";

-- mappings/clinic.mapping.yaml:19 gene_associated_with_disease
-- gene_associated_with_disease_complete
CREATE OR REPLACE TEMP VIEW "gene_associated_with_disease_complete" AS
SELECT *
FROM gene_associated_with_disease_edges
WHERE NOT (_no_source OR _no_target);

-- mappings/clinic.mapping.yaml:19 gene_associated_with_disease
-- gene_associated_with_disease_orphans
CREATE OR REPLACE TEMP VIEW "gene_associated_with_disease_orphans" AS
SELECT *
FROM gene_associated_with_disease_edges
WHERE (_no_source OR _no_target);

-- mappings/clinic.mapping.yaml:19 gene_associated_with_disease
-- store_gene_associated_with_disease_orphans
COPY (
SELECT source, target, edge."inheritance", _claim, _no_source, _no_target
FROM gene_associated_with_disease_orphans edge
ORDER BY edge._claim
) TO 'PROJECT/.build.new/graph/orphans/gene_associated_with_disease.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- mappings/clinic.mapping.yaml:19 gene_associated_with_disease
-- store_gene_associated_with_disease
COPY (
SELECT source, target, edge."inheritance"
FROM gene_associated_with_disease_complete edge
ORDER BY edge._claim
) TO 'PROJECT/.build.new/graph/edges/gene_associated_with_disease.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- conflicts: the values that lost
-- store_conflicts
COPY (
WITH lost AS NOT MATERIALIZED (
  SELECT * FROM gene_conflicts
)
SELECT
  label,
  id,
  target,
  property,
  claim,
  value,
  winner,
  winning_value,
  _file,
  _row,
  _no_target,
  _no_source,
  _element
FROM lost
ORDER BY _no_target, _no_source, _element, property, claim
) TO 'PROJECT/.build.new/graph/conflicts.parquet' (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB');

-- conflicts: the values that lost
-- conflicts_file
CREATE OR REPLACE TEMP VIEW "conflicts_file" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/conflicts.parquet'], hive_partitioning = false);

-- conflicts: the values that lost
-- conflicts_count
WITH per_element AS NOT MATERIALIZED (
  SELECT
    label,
    property,
    min(CASE WHEN NOT ((label = 'gene' AND property IN ('ncbi_id', 'symbol', 'name', 'chromosome', 'aliases')))
      OR CASE (claim >> 48) WHEN 0 THEN 'clinic' WHEN 1 THEN 'clinic' WHEN 2 THEN 'clinic' WHEN 3 THEN 'genome' WHEN 4 THEN 'registry' END = CASE (winner >> 48) WHEN 0 THEN 'clinic' WHEN 1 THEN 'clinic' WHEN 2 THEN 'clinic' WHEN 3 THEN 'genome' WHEN 4 THEN 'registry' END THEN _n END) AS example
  FROM conflicts_file
  GROUP BY label, property, winner
),
totals AS NOT MATERIALIZED (
  SELECT label, property, count(*) AS total, count(example) AS by_order, min(example) AS example
  FROM per_element
  GROUP BY label, property
)
SELECT totals.label, totals.property, total, by_order, id, target, winning_value, value
FROM totals
LEFT JOIN conflicts_file ON _n = example
ORDER BY totals.label, totals.property;

-- reports/orphans.csv
-- report_orphans
COPY (
SELECT CAST(NULL AS VARCHAR) AS relation, CAST(NULL AS VARCHAR) AS source, CAST(NULL AS VARCHAR) AS target, CAST(NULL AS VARCHAR) AS missing, CAST(NULL AS VARCHAR) AS from_source, CAST(NULL AS VARCHAR) AS file, CAST(NULL AS VARCHAR) AS row WHERE FALSE
) TO 'PROJECT/.build.new/reports/orphans.csv' (FORMAT csv, HEADER);

-- reports/conflicts.csv
-- _stored_conflicts
CREATE OR REPLACE TEMP VIEW "_stored_conflicts" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/conflicts.parquet'], hive_partitioning = false);

-- reports/conflicts.csv
-- report_conflicts
COPY (
WITH report AS NOT MATERIALIZED (
  SELECT
    *,
    CASE (claim >> 48) WHEN 0 THEN 'clinic' WHEN 1 THEN 'clinic' WHEN 2 THEN 'clinic' WHEN 3 THEN 'genome' WHEN 4 THEN 'registry' END AS source,
    CASE
      WHEN (claim >> 48) IN (0, 1, 2) THEN ['data/clinic/diseases.jsonl'][_file + 1]
      WHEN (claim >> 48) IN (3) THEN ['data/genome/genes.csv'][_file + 1]
      WHEN (claim >> 48) IN (4) THEN ['data/registry/genes.tsv'][_file + 1]
    END AS file,
    CASE (winner >> 48) WHEN 0 THEN 'clinic' WHEN 1 THEN 'clinic' WHEN 2 THEN 'clinic' WHEN 3 THEN 'genome' WHEN 4 THEN 'registry' END AS winning_source,
    CASE
      WHEN label = 'gene' AND property = 'ncbi_id'
        AND CASE (claim >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END <> CASE (winner >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END
        THEN 'schemas/example_priorities.properties:2'
      WHEN label = 'gene' AND property = 'symbol'
        AND CASE (claim >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END <> CASE (winner >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END
        THEN 'schemas/example_priorities.properties:2'
      WHEN label = 'gene' AND property = 'name'
        AND CASE (claim >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 1 WHEN 4 THEN 0 END <> CASE (winner >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 1 WHEN 4 THEN 0 END
        THEN 'schemas/example_priorities.properties:3'
      WHEN label = 'gene' AND property = 'chromosome'
        AND CASE (claim >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END <> CASE (winner >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END
        THEN 'schemas/example_priorities.properties:2'
      WHEN label = 'gene' AND property = 'aliases'
        AND CASE (claim >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END <> CASE (winner >> 48) WHEN 0 THEN 2 WHEN 1 THEN 2 WHEN 2 THEN 2 WHEN 3 THEN 0 WHEN 4 THEN 1 END
        THEN 'schemas/example_priorities.properties:2'
      ELSE 'first value'
    END AS rule
  FROM _stored_conflicts
)
SELECT
  CASE WHEN ascii(label) > 64 THEN label WHEN regexp_matches(label, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(label, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || label ELSE label END AS label,
  CASE WHEN ascii(id) > 64 THEN id WHEN regexp_matches(id, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(id, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || id ELSE id END AS id,
  CASE WHEN ascii(target) > 64 THEN target WHEN regexp_matches(target, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(target, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || target ELSE target END AS target,
  CASE WHEN ascii(property) > 64 THEN property WHEN regexp_matches(property, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(property, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || property ELSE property END AS property,
  CASE WHEN ascii(value) > 64 THEN value WHEN regexp_matches(value, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(value, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || value ELSE value END AS value,
  CASE WHEN ascii(source) > 64 THEN source WHEN regexp_matches(source, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(source, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || source ELSE source END AS source,
  CASE WHEN ascii(file) > 64 THEN file WHEN regexp_matches(file, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(file, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || file ELSE file END AS file,
  _row AS row,
  CASE WHEN ascii(winning_value) > 64 THEN winning_value WHEN regexp_matches(winning_value, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(winning_value, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || winning_value ELSE winning_value END AS winning_value,
  CASE WHEN ascii(winning_source) > 64 THEN winning_source WHEN regexp_matches(winning_source, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(winning_source, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || winning_source ELSE winning_source END AS winning_source,
  CASE WHEN ascii(rule) > 64 THEN rule WHEN regexp_matches(rule, '^(\s*[=+\-@]|[\t\r])') AND NOT regexp_matches(rule, '^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$') THEN '''' || rule ELSE rule END AS rule
FROM report
) TO 'PROJECT/.build.new/reports/conflicts.csv' (FORMAT csv, HEADER);

-- reports/duplicates.csv
-- _stored_duplicates
CREATE OR REPLACE TEMP VIEW "_stored_duplicates" AS
SELECT *, file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/duplicates.parquet'], hive_partitioning = false);

-- reports/duplicates.csv
-- report_duplicates_count
SELECT count(*) FROM _stored_duplicates;

-- reports/duplicates.csv
-- report_duplicates
COPY (
SELECT CAST(NULL AS VARCHAR) AS node, CAST(NULL AS VARCHAR) AS source, CAST(NULL AS VARCHAR) AS id, CAST(NULL AS VARCHAR) AS file, CAST(NULL AS VARCHAR) AS row WHERE FALSE
) TO 'PROJECT/.build.new/reports/duplicates.csv' (FORMAT csv, HEADER);

-- --target jsonl
-- _stored_nodes_disease
CREATE OR REPLACE TEMP VIEW "_stored_nodes_disease" AS
SELECT id, "name", file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/nodes/disease.parquet'], hive_partitioning = false);

-- --target jsonl
-- _stored_nodes_gene
CREATE OR REPLACE TEMP VIEW "_stored_nodes_gene" AS
SELECT id, "ncbi_id", "symbol", "name", "chromosome", "aliases", "same_as", file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/nodes/gene.parquet'], hive_partitioning = false);

-- --target jsonl
-- export_jsonl_nodes_jsonl
COPY (
SELECT *
FROM (
  (
    SELECT
      CAST(json_object('id', id, 'label', 'disease', 'properties', json_object('name', "name")) AS VARCHAR)
    FROM _stored_nodes_disease
  )
  UNION ALL
  (
    SELECT
      CAST(json_object('id', id, 'label', 'gene', 'properties', json_object('ncbi_id', "ncbi_id", 'symbol', "symbol", 'name', "name", 'chromosome', "chromosome", 'aliases', "aliases", 'same_as', "same_as")) AS VARCHAR)
    FROM _stored_nodes_gene
  )
) AS lines("line")
) TO 'PROJECT/.build.new/TEMPORARY/nodes.jsonl' (FORMAT csv, HEADER FALSE, QUOTE '', ESCAPE '');

-- --target jsonl
-- _stored_edges_gene_associated_with_disease
CREATE OR REPLACE TEMP VIEW "_stored_edges_gene_associated_with_disease" AS
SELECT source, target, "inheritance", file_row_number AS _n
FROM read_parquet(['PROJECT/.build.new/graph/edges/gene_associated_with_disease.parquet'], hive_partitioning = false);

-- --target jsonl
-- export_jsonl_edges_jsonl
COPY (
SELECT *
FROM (
  SELECT
    CAST(json_object('source', source, 'target', target, 'label', 'gene_associated_with_disease', 'properties', json_object('inheritance', "inheritance")) AS VARCHAR)
  FROM _stored_edges_gene_associated_with_disease
) AS lines("line")
) TO 'PROJECT/.build.new/TEMPORARY/edges.jsonl' (FORMAT csv, HEADER FALSE, QUOTE '', ESCAPE '');
