FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/linsep \
    && /opt/linsep/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 linsep
COPY --from=build /opt/linsep /opt/linsep
USER linsep
WORKDIR /home/linsep
ENV PATH=/opt/linsep/bin:$PATH NUMBA_CACHE_DIR=/home/linsep/kernels
# Kernels are compiled for this processor. On another model, each container compiles them again.
RUN linsep warm
EXPOSE 8000
CMD ["linsep", "api", "--host", "0.0.0.0", "--port", "8000"]
