# The CPU image: Debian 12 with SparseCore's package. From the top of the checkout:
#
#   docker build -f docker/Dockerfile -t sparsecore:0.1.0 .
FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN scripts/package.sh -DSPARSECORE_TESTS=OFF

FROM debian:12-slim
COPY --from=build /src/build/package /tmp/package
# 1000 is also the number of the Ascend driver's user, so both images can use one volume.
RUN groupadd --gid 1000 sparsecore \
 && useradd --uid 1000 --gid 1000 --home-dir /var/lib/sparsecore --shell /usr/sbin/nologin sparsecore \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      ca-certificates /tmp/package/sparsecore_*.deb \
 && apt-get clean \
 && rm -rf /tmp/package /var/lib/apt/lists/*
COPY docker/sparsecore.toml /etc/sparsecore/sparsecore.toml
# COPY keeps the mode, which a strict umask may have closed in the checkout.
RUN chmod 0644 /etc/sparsecore/sparsecore.toml

USER 1000:1000
ENV HOME=/var/lib/sparsecore
VOLUME /var/lib/sparsecore
EXPOSE 50051 4317 9464
ENTRYPOINT ["sparsecore"]
CMD ["serve", "--config", "/etc/sparsecore/sparsecore.toml"]
