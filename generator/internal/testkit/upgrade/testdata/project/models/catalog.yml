sources:
  - name: catalog
    tables: [{name: campaigns}]
