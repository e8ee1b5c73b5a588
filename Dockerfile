FROM python:3.14-slim

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

# PyPI's torch brings several gigabytes of CUDA, so the CPU build goes in first.
COPY constraints.txt /src/
RUN pip install --constraint /src/constraints.txt --no-deps \
    --index-url https://download.pytorch.org/whl/cpu torch

COPY . /src
RUN pip install --constraint /src/constraints.txt /src \
    && useradd --create-home --uid 10001 anomalyd

USER anomalyd
WORKDIR /home/anomalyd
EXPOSE 8000
ENTRYPOINT ["anomalyd"]
CMD ["serve", "--host", "0.0.0.0"]
