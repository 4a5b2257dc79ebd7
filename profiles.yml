tidemark_examples:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: examples.duckdb
      config_options:
        autoinstall_known_extensions: false
