# PostgreSQL, OpenSearch and Qdrant for trying docbeam on one machine.
# This file has not been run: docbeam's tests start their servers without Docker.
# OpenSearch and Qdrant take no password here, so every port is bound to loopback.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)
#   docker compose up --detach --wait
#   export DOCBEAM_DSN=postgresql://docbeam:$POSTGRES_PASSWORD@127.0.0.1/docbeam
#   export DOCBEAM_OPENSEARCH_URL=http://127.0.0.1:9200 DOCBEAM_QDRANT_URL=http://127.0.0.1:6333

services:
  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: docbeam
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username docbeam
      interval: 2s
      retries: 30

  opensearch:
    image: opensearchproject/opensearch:2.19.1
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["opensearch:/usr/share/opensearch/data"]
    healthcheck:
      test: curl --fail --silent "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"
      interval: 5s
      retries: 30

  qdrant:
    image: qdrant/qdrant:v1.16.0
    ports: ["127.0.0.1:6333:6333"]
    volumes: ["qdrant:/qdrant/storage"]

volumes:
  postgres:
  opensearch:
  qdrant:
