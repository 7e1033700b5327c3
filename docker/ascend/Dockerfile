# The Ascend image: the CPU image's programs on Huawei's CANN base. Build the CPU image first, and then:
#
#   docker build -f docker/ascend/Dockerfile -t sparsecore-ascend:0.1.0 .
ARG CPU_IMAGE=sparsecore:0.1.0
ARG CANN_IMAGE=ascendai/cann:8.5.2-910b-ubuntu22.04-py3.11

FROM ${CPU_IMAGE} AS cpu
USER 0:0
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends patchelf
COPY docker/ascend/bundle.sh /tmp/bundle.sh
RUN /tmp/bundle.sh /opt/sparsecore /usr/bin/sparsecore /usr/bin/sparsecore-load

FROM ${CANN_IMAGE}
COPY --from=cpu /opt/sparsecore /opt/sparsecore
COPY --from=cpu /etc/sparsecore /etc/sparsecore
COPY --from=cpu /usr/share/sparsecore /usr/share/sparsecore
COPY docker/ascend/launch.sh /usr/local/bin/sparsecore
# The driver expects its user under this name and number.
RUN groupadd --gid 1000 HwHiAiUser \
 && useradd --uid 1000 --gid 1000 --home-dir /var/lib/sparsecore HwHiAiUser \
 && install -d -o 1000 -g 1000 -m 0700 /var/lib/sparsecore \
 && chmod 0755 /usr/local/bin/sparsecore \
 && ln -s sparsecore /usr/local/bin/sparsecore-load

USER 1000:1000
ENV HOME=/var/lib/sparsecore
RUN sparsecore --version
VOLUME /var/lib/sparsecore
EXPOSE 50051 4317 9464
ENTRYPOINT ["sparsecore"]
CMD ["serve", "--config", "/etc/sparsecore/sparsecore.toml", "--backend", "ascend"]
