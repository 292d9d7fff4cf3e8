# Dataflow's worker image, which is also the Flex Template's launcher. From the repository's root:
#   docker build -f deploy/Dockerfile --build-arg IMAGE=NAME -t NAME .
# Python and Beam must be those of the machine that submits a job. The labels let docbeam check that.
ARG PYTHON=3.11
ARG BEAM=2.79.0
FROM apache/beam_python${PYTHON}_sdk:${BEAM} AS beam
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base AS launcher

FROM python:${PYTHON}-slim
ARG PYTHON
ARG BEAM
LABEL docbeam.python=${PYTHON} docbeam.beam=${BEAM}
ARG MODEL=ibm-granite/granite-embedding-107m-multilingual
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher

RUN apt-get update && apt-get install -y --no-install-recommends tesseract-ocr tesseract-ocr-kor \
    && rm -r /var/lib/apt/lists
COPY . /src
RUN pip install --no-cache-dir "apache-beam==${BEAM}" "/src[gcp,qdrant]" \
    && cp /src/deploy/launcher.py /opt/launcher.py && rm -r /src

# The model is prepared here, so that no worker downloads or converts it.
ENV DOCBEAM_CACHE=/opt/docbeam OPENBLAS_NUM_THREADS=1 FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/launcher.py
RUN HF_HOME=/tmp/hub python -c "from docbeam.backends.models.prepared import prepare; prepare('${MODEL}', 'int8')" \
    && rm -r /tmp/hub

# The launcher cannot see its own image's name, which it must pass on to the workers.
ARG IMAGE
ENV DOCBEAM_IMAGE=${IMAGE}

ENTRYPOINT ["/opt/apache/beam/boot"]
