name: tidemark
