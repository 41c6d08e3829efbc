# ./course get: downloads a data set or a model into the data folder.

list_downloads() {
  cat <<END
Usage: ./course get NAME      (into $POP_DATA)

  tinyshakespeare   1.1 MB   Shakespeare's plays, as collected by Andrej Karpathy
  tinystories       2.2 GB   TinyStories, by Ronen Eldan and Yuanzhi Li
  distilgpt2        353 MB   GPT-2 distilled to 82M parameters, by Hugging Face
  gpt2              548 MB   GPT-2 with 124M parameters, by OpenAI
  gpt2-medium       1.5 GB   355M
  gpt2-large        3.2 GB   774M
  gpt2-xl           6.4 GB   1.5B
  smollm2           272 MB   SmolLM2-135M-Instruct, by Hugging Face, to chat with
  OWNER/NAME                 Any model at Hugging Face of the type gpt2, llama, qwen2 or qwen3

  pyarrow            50 MB   The Python package that reads Parquet and Arrow, into ~/.cache
  jinja2              1 MB   The Python package that reads chat templates, likewise
END
}

sha256_of() { if have sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d' ' -f1; }

# No file of ours starts with "<". The log-in page of a hotel's network does, and comes as a success.
is_web_page() { [[ $(head -c 512 "$1" | LC_ALL=C tr -cd '!-~' | head -c 1) == "<" ]]; }

# The token goes to the hub alone: curl drops it when it is sent on to another host.
authorization_for() {
  if [[ -n ${HF_TOKEN:-} && $1 == "$hub"/* ]]; then echo "Authorization: Bearer $HF_TOKEN"; fi
}

# fetch URL FILE HEADERS [OPTION...]: one try. Prints the last HTTP status.
fetch() {
  local show=--silent
  if [[ -t 2 ]]; then show=--progress-bar; fi
  authorization_for "$1" |
    curl "$show" --show-error --fail --location --connect-timeout 30 --speed-limit 1 --speed-time 300 \
      --header @- --write-out '%{http_code}' --output "$2" --dump-header "$3" "${@:4}" "$1"
}

# download URL FILE [SHA256]. The file gets its name only once it is whole and its hash is right.
# A download that broke off goes on from its .part file.
download() {
  local url=$1 file=$2 hash=${3:-} part=$2.part headers=$2.headers status=0 http
  if [[ -f $file ]]; then
    if ! is_web_page "$file" && [[ -z $hash || $(sha256_of "$file") == "$hash" ]]; then return; fi
    fail 1 "$file is there already, but is not the published file: move it away first"
  fi
  make_folder "$(dirname "$file")"
  say "Downloading $url"
  http=$(fetch "$url" "$part" "$headers" --continue-at -) || status=$?
  if ((status == 33)) || [[ $status != 0 && $http == 416 ]]; then # the host will not send just the rest
    status=0
    http=$(fetch "$url" "$part" "$headers") || status=$?
  fi

  # Hugging Face names the SHA-256 of a large file in a header.
  if [[ -z $hash ]]; then
    hash=$(grep -i '^x-linked-etag:' "$headers" 2>/dev/null | grep -Eo -m 1 '[0-9a-f]{64}' || true)
  fi
  rm -f "$headers"
  case $status,$http in
    0,*) ;;
    23,*) fail 1 "could not write $part: make room, or name another folder in POP_DATA" ;;
    *,429 | *,5??) fail 1 "the host is busy (HTTP $http): run the same command in five minutes" ;;
    *,4??) fail 1 "the host does not give out $url (HTTP $http): check your proxy or mirror" ;;
    *) fail 1 "could not download $url; the same command goes on where it stopped" ;;
  esac
  if [[ ! -s $part ]] || is_web_page "$part"; then
    rm -f "$part"
    fail 1 "what came from $url is a web page or empty, and was deleted: does this network want a log-in?"
  fi
  if [[ -n $hash && $(sha256_of "$part") != "$hash" ]]; then
    rm -f "$part"
    fail 1 "what came from $url has the wrong SHA-256, and was deleted"
  fi
  mv "$part" "$file"
}

# get_gpt2 REPOSITORY [SHA256]. The folder, too, gets its name last.
get_gpt2() {
  local folder=$POP_DATA/${1#*/} file
  local target=$folder
  [[ -d $folder ]] || target=$folder.part
  for file in config.json merges.txt vocab.json; do
    download "$hub/$1/resolve/main/$file" "$target/$file"
  done
  download "$hub/$1/resolve/main/model.safetensors" "$target/model.safetensors" "${2:-}"
  [[ $target == "$folder" ]] || mv "$target" "$folder"
  say "$folder is ready: ./course run 05 sample --model ${1#*/} --prompt \"Once upon a time\""
}

# hub_has REPOSITORY FILE: asks, and downloads nothing. Fails if the hub keeps the model from us.
hub_has() {
  local url=$hub/$1/resolve/main/$2 answer
  answer=$(authorization_for "$url" | curl --silent --show-error --head --location --max-time 300 \
    --connect-timeout 30 --header @- --write-out '%{http_code}' "$url") ||
    fail 1 "could not reach $hub; the same command goes on where it stopped"
  if grep -qi '^x-error-code: *GatedRepo' <<<"$answer"; then
    fail 1 "$1 is gated: ask for access at $hub/$1, and put your access token in HF_TOKEN"
  fi
  case ${answer: -3} in
    401 | 403) fail 1 "$hub has no public model $1: check the spelling. A private one needs HF_TOKEN" ;;
    404) return 1 ;;
  esac
}

# hub_files REPOSITORY FOLDER FILE...: downloads those that the model has.
hub_files() {
  local file
  for file in "${@:3}"; do
    if [[ ! -f $2/$file ]] && hub_has "$1" "$file"; then
      download "$hub/$1/resolve/main/$file" "$2/$file"
    fi
  done
}

# stage_for REPOSITORY FOLDER: prints the stage that has models of this type.
stage_for() {
  local type
  type=$(grep -Eo '"model_type" *: *"[A-Za-z0-9_.-]+"' "$2/config.json" | cut -d'"' -f4 | paste -sd+ || true)
  case $type in
    gpt2) echo 05 ;;
    llama | qwen2 | qwen3) echo 06 ;;
    *) fail 2 "$1 is not supported: its type is ${type:-not given}, not gpt2, llama, qwen2 or qwen3" ;;
  esac
}

# get_weights REPOSITORY FOLDER [SHA256]: one file, or an index and the parts that it names.
get_weights() {
  local index=model.safetensors.index.json file parts
  if [[ -f $2/model.safetensors ]] || hub_has "$1" model.safetensors; then
    download "$hub/$1/resolve/main/model.safetensors" "$2/model.safetensors" "${3:-}"
    return
  fi
  hub_files "$1" "$2" "$index"
  parts=$(grep -sEo '"[A-Za-z0-9][A-Za-z0-9_.-]*\.safetensors"' "$2/$index" | tr -d '"' | sort -u) ||
    fail 2 "$1 is not supported: it has no weights as safetensors"
  for file in $parts; do download "$hub/$1/resolve/main/$file" "$2/$file"; done
}

# get_model REPOSITORY NAME [SHA256]. The small files come first. Unless the model is one that we
# know by its hash, the program that is to run it then says whether it can.
get_model() {
  local folder=$POP_DATA/$2 stage
  local target=$folder
  [[ -d $folder ]] || target=$folder.part
  rm -f "$folder.part"/*.{json,jinja,txt} # they are small, and may have changed since a refusal
  hub_files "$1" "$target" config.json
  [[ -f $target/config.json ]] || fail 2 "$hub has no model $1 with a config.json: check the spelling"
  stage=$(stage_for "$1" "$target")
  hub_files "$1" "$target" tokenizer.json tokenizer_config.json special_tokens_map.json \
    added_tokens.json generation_config.json chat_template.jinja
  [[ -f $target/tokenizer.json ]] || hub_files "$1" "$target" merges.txt vocab.json
  if [[ -z ${3:-} ]]; then
    "$0" run "$stage" describe --model "$target" >&2 ||
      fail $? "$1 cannot run here, for the reason above, so its weights were not downloaded"
  fi
  get_weights "$1" "$target" "${3:-}"
  [[ $target == "$folder" ]] || mv "$target" "$folder"

  if [[ $stage == 06 ]] && grep -qs '{%' "$folder"/{tokenizer_config.json,chat_template.jinja}; then
    require "" python3-venv # for the chat template
    say "$folder is ready: ./course run 06 chat --model $2"
  else
    say "$folder is ready: ./course run $stage sample --model $2 --prompt \"Once upon a time\""
  fi
}

# get_text NAME URL SHA256 ADVICE
get_text() {
  download "$2" "$POP_DATA/$1.txt" "$3"
  say "$POP_DATA/$1.txt is ready: $4"
}

# get_package NAME OLDEST_VERSION. The programs look for this Python: common/support/python.cpp.
get_package() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/popcorn_to_gpt/python
  make_folder "$folder"
  (
    exec 9<"$folder"
    if have flock; then flock 9; fi # every rank of a run may ask at once
    [[ -x $folder/bin/pip ]] || python3 -I -m venv "$folder" >&2 ||
      fail 1 "$1 needs Python's venv: please install python3-venv (as Debian and Ubuntu name it)"
    "$folder/bin/python" -I -m pip install --quiet --disable-pip-version-check "$1>=$2" >&2 ||
      fail 1 "pip could not install $1, and says why above"
  )
  say "$1 is ready, in $folder"
}

course_get() {
  local hub=${HF_ENDPOINT:-https://huggingface.co}
  local github=${POP_GITHUB_ENDPOINT:-https://raw.githubusercontent.com} name
  hub=${hub%/}
  if (($# == 0)) || [[ $1 == --help || $1 == -h ]]; then
    list_downloads
    return
  fi
  require "curl ca-certificates"
  for name in "$@"; do
    case $name in
      tinyshakespeare)
        get_text "$name" "${github%/}/karpathy/char-rnn/master/data/tinyshakespeare/input.txt" \
          86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed "use it with --data $name"
        ;;
      tinystories)
        get_text "$name" "$hub/datasets/roneneldan/TinyStories/resolve/main/TinyStoriesV2-GPT4-train.txt" \
          6418d412de72888f52b5142c761ac21a582f7d1166f0bfbdb5f03ccfdec90443 \
          "./course run 05 prepare --data $name --allow-special --out data/stories"
        ;;
      distilgpt2)
        get_gpt2 "distilbert/$name" e1ff18884359fe8beb795a5f414feb85a6ce3d929ad019c0d958c039d2b94a1b
        ;;
      gpt2)
        get_gpt2 "openai-community/$name" 248dfc3911869ec493c76e65bf2fcf7f615828b0254c12b473182f0f81d3a707
        ;;
      gpt2-medium | gpt2-large | gpt2-xl) get_gpt2 "openai-community/$name" ;;
      smollm2)
        get_model HuggingFaceTB/SmolLM2-135M-Instruct "$name" \
          5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c
        ;;
      pyarrow) get_package "$name" 14.0.1 ;;
      jinja2) get_package "$name" 3.1.6 ;;
      */*)
        name=${name#https://huggingface.co/}
        [[ $name =~ ^[A-Za-z0-9][A-Za-z0-9_.-]*/[A-Za-z0-9][A-Za-z0-9_.-]*$ ]] ||
          fail 2 "'$name' is not a model's name, such as Qwen/Qwen3-0.6B"
        get_model "$name" "$name"
        ;;
      *)
        list_downloads >&2
        fail 2 "there is no download named '$name'"
        ;;
    esac
  done
}
