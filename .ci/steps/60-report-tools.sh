# The browser and the database that the tests read pages and Parquet files with.
.ci/install chromium:chromium
if ! command -v duckdb >/dev/null && [ ! -x target/duckdb/duckdb_cli/duckdb ]; then
  .ci/install pip3:python3-pip
  pip3 install --quiet --upgrade --target target/duckdb 'duckdb-cli>=1.5,<2'
  chmod +x target/duckdb/duckdb_cli/duckdb
fi
