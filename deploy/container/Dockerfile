# From the project's root: docker build -f deploy/container/Dockerfile -t slicegate:0.1.0 .

# Any Debian 12. It compiles the programs, and lends them its libraries.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS tools
COPY scripts/common.sh /src/scripts/
RUN bash -ec 'source /src/scripts/common.sh; need_packages "${build_packages[@]}" ca-certificates'

FROM tools AS build
ARG JOBS
COPY . /src
RUN cmake -S /src -B /build -G Ninja \
 && cmake --build /build --parallel "${JOBS:-$(nproc)}" --target slicegate slicegate-loadgen

# To package programs that are already built, replace this stage: --build-context programs=build/bin
FROM scratch AS programs
COPY --from=build /build/bin/slicegate /build/bin/slicegate-loadgen /

FROM tools AS gather
COPY --from=programs /slicegate /slicegate-loadgen /image/usr/bin/
COPY LICENSE /image/usr/share/doc/slicegate/copyright
COPY deploy/container/gather /gather
RUN /gather /image

FROM scratch
LABEL org.opencontainers.image.title="Slicegate" \
      org.opencontainers.image.description="A decryption daemon for fleets of tiny devices"
COPY --from=gather /image /
USER 65532:65532
# The API stays on loopback until it is given an address, and TLS.
ENV PATH=/usr/bin \
    SLICEGATE_DATA=/data/slicegate \
    SLICEGATE_UDP=0.0.0.0:5790 \
    SLICEGATE_METRICS=0.0.0.0:5792
# OpenSSL would look under /usr/lib/ssl for the certificates that vouch for an MQTT broker.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
VOLUME /data
EXPOSE 5790/udp 5791 5792
ENTRYPOINT ["slicegate"]
CMD ["serve"]
