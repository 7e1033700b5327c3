# Carries out a Dockerfile's steps with no container engine. It knows the instructions that ours use,
# and fails at any other. An image is a root in $work/roots, with its settings in a file beside it.
# shellcheck shell=bash disable=SC2154

# Sets the caller's user, directory, environment, entrypoint and command.
load_settings() {
  user=0:0 directory=/ environment=() entrypoint='[]' command='[]'
  # shellcheck source=/dev/null
  [[ ! -f $1.settings ]] || source "$1.settings"
}

save_settings() {
  declare -p user directory environment entrypoint command | sed -E 's/^declare -\S+ //' >"$1.settings"
}

# build_image DOCKERFILE CONTEXT NAME IMAGE=ROOT...
# Makes the root NAME. Each image that the Dockerfile starts from is given a root that stands for it.
build_image() {
  local dockerfile=$1 context=$2 result=$work/roots/$3
  local user directory environment entrypoint command
  local -A images=() arguments=()
  local pair name instruction rest words from target root='' stages=()
  for pair in "${@:4}"; do images[${pair%=*}]=$work/roots/${pair##*=}; done

  while read -r -u 3 instruction rest; do
    echo "-- $instruction $rest"
    read -r -a words <<<"$rest"
    case $instruction in
      ARG) arguments[${rest%%=*}]=${rest#*=} ;;
      FROM)
        from=${words[0]}
        for name in "${!arguments[@]}"; do from=${from//\$\{$name\}/${arguments[$name]}}; done
        root=$result.${#stages[@]}
        stages+=("$root")
        copy_root "${images[$from]:?no root stands for $from}" "$root"
        load_settings "${images[$from]}"
        images[${words[2]:-$root}]=$root
        ;;
      COPY)
        from=$context
        if [[ ${words[0]} == --from=* ]]; then
          from=${images[${words[0]#--from=}]}
          words=("${words[@]:1}")
        fi
        ((${#words[@]} == 2))
        from+=/${words[0]}
        target=$root$directory/${words[1]}
        [[ ${words[1]} != /* ]] || target=$root${words[1]}
        mkdir -p "$(dirname "$target")"
        cp --archive --no-target-directory "$from" "$target"
        ;;
      RUN) "${enter[@]}" --user "$user" --directory "$directory" "${environment[@]}" "$root" sh -c "$rest" ;;
      WORKDIR) directory=$rest && mkdir -p "$root$directory" ;;
      USER) user=$rest ;;
      ENV) environment+=(--env "$rest") ;;
      ENTRYPOINT) entrypoint=$rest ;;
      CMD) command=$rest ;;
      EXPOSE | VOLUME) ;;
      *) echo "$dockerfile: $instruction is not known here" >&2 && return 1 ;;
    esac
  done 3< <(sed -e '/^#/d; /^$/d' -e ':join; /\\$/ { N; s/\\\n//; b join }' "$dockerfile")

  rm -rf --one-file-system "$result"
  mv "$root" "$result"
  rm -rf --one-file-system "${stages[@]}"
  save_settings "$result"
}

# run_image NAME SCRIPT
# Runs a bash script as the image's user, with no network, a read-only root and a new volume. In it,
# ENTRYPOINT and CMD are arrays.
run_image() {
  local root=$work/roots/$1 user directory environment entrypoint command
  load_settings "$root"
  copy_root "$root/var/lib/sparsecore" "$work/volume"
  tests/install/enter.sh --offline --read-only --bind "$work/volume:/var/lib/sparsecore" \
    --user "$user" --directory "$directory" "${environment[@]}" "$root" bash -euxo pipefail -c "
      ENTRYPOINT=($(jq -r @sh <<<"$entrypoint")) CMD=($(jq -r @sh <<<"$command"))
      $2"
}
