# The stock image runs as root. This one adds only a data folder that an ordinary user owns.
ARG MINIO_IMAGE
FROM ${MINIO_IMAGE}
RUN mkdir /storage && chown 10002:10002 /storage
USER 10002:10002
CMD ["server", "/storage"]
