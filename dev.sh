#!/usr/bin/env bash
# Sets up, builds, tests and lints the project. See docs/developing.md.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: ./dev.sh COMMAND

  demo            compile the matmul for a GPU and a CPU; run, check and time it
  build [TARGET]  build the tools into build/bin, the runtime into build/lib,
                  and the package that .venv/bin/python imports as tilec
  test            run every test
  fuzz [OPTION]   compare random kernels with the interpreter; see fuzz --help
  sanitize [N]    run every test under ASan and UBSan, then libFuzzer on each
                  parser for N seconds (default: 60)
  lint [FILE...]  check the layout, style and types of the files (default: all)
  static          pack tools that need no LLVM into build/tilec-static.tar.xz
  wheel [PYTHON]  pack the Python package, with the tools, into dist/, for that
                  interpreter's version of Python (default: that of .venv)

Each command first installs what it needs and the machine lacks.
TEXT
}

readonly BUILD_PACKAGES=(
  ccache clang-22 cmake libclang-22-dev libclang-cpp22-dev libgtest-dev libhwloc-dev libmlir-22-dev
  libomp-22-dev libzstd-dev lld-22 llvm-22-dev llvm-22-tools mlir-22-tools ninja-build
  nlohmann-json3-dev zlib1g-dev
)
readonly TEST_PACKAGES=(
  flang-22 g++ gdb libc6-dev-arm64-cross libgcc-12-dev-arm64-cross libopenmpi-dev openmpi-bin qemu-user
)
readonly SANITIZE_PACKAGES=(libclang-rt-22-dev)
readonly LINT_PACKAGES=(clang-format-22 clang-tidy-22 git libopenmpi-dev shellcheck)
readonly STATIC_PACKAGES=(xz-utils)
readonly PYTHON_PACKAGES=(python3 python3-dev python3-venv)

say() { echo "dev.sh: $*" >&2; }

die() {
  say "error: $*"
  exit 1
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian, so taking it that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "installing Debian packages: ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  # One unreachable source fails the update, though the others may have all that we need.
  "${sudo[@]}" apt-get -qq update || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -y --no-install-recommends install "${missing[@]}" >/dev/null ||
    die "cannot install ${missing[*]}. That takes root and, for LLVM 22, bookworm-security" \
      "among apt's sources."
}

# Makes .venv, and puts it first on the PATH.
set_up_python() {
  if [[ ! -x .venv/bin/pip ]]; then
    say "making a Python environment in .venv"
    python3 -m venv .venv || die "cannot make a Python environment"
  fi
  export PATH=$PWD/.venv/bin:$PATH
  if ! cmp -s requirements-dev.txt .venv/requirements-dev.txt; then
    say "installing the Python packages in requirements-dev.txt into .venv"
    pip_install -r requirements-dev.txt
    cp requirements-dev.txt .venv/
  fi
  local packages=(.venv/lib/python3*/site-packages)
  echo "$PWD/python" >"${packages[0]}/tilec-checkout.pth"
}

pip_install() {
  pip install --quiet --disable-pip-version-check "$@" || die "cannot pip install $*"
}

# Only cubins, and the tests that assemble PTX, need ptxas.
set_up_ptxas() {
  command -v ptxas >/dev/null && return
  say "installing ptxas, from the Python package nvidia-cuda-nvcc, into .venv"
  pip_install --no-deps 'nvidia-cuda-nvcc>=13,<14'
  ln -sfr .venv/lib/python3*/site-packages/nvidia/cu13/bin/ptxas .venv/bin/ptxas
}

build() {
  # A folder that was configured before the presets last changed is brought up to date.
  [[ build/build.ninja -nt CMakePresets.json ]] || cmake --preset dev
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
}

command_build() {
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  set_up_python
  build "$@"
}

command_demo() {
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  set_up_python
  build tile-run tile-translate
  python examples/demo.py
}

command_test() {
  rm -rf build/reports
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  set_up_python
  set_up_ptxas
  build
  mkdir build/reports
  local status=0
  lit -sv --no-progress-bar --show-unsupported --xunit-xml-output build/reports/lit.xml \
    build/test build/test/Unit || status=1
  pytest -q --numprocesses "$(nproc)" --junit-xml build/reports/pytest.xml || status=1
  python test/summarize.py build/reports/{lit,pytest}.xml | tee build/reports/summary || status=1
  return $status
}

command_fuzz() {
  command_build TilePython tile-run tile-translate >&2
  PYTHONPATH=test/python python -m fuzzing "$@"
}

command_sanitize() {
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" "${TEST_PACKAGES[@]}" \
    "${SANITIZE_PACKAGES[@]}"
  set_up_python
  set_up_ptxas
  local folder=$PWD/build-sanitize status=0
  [[ $folder/build.ninja -nt CMakePresets.json ]] || cmake --preset sanitize
  cmake --build "$folder" --parallel "$(nproc)" --target all tile-fuzz
  tar -C python --exclude='_native.*' --exclude=__pycache__ -c tilec | tar -C "$folder/python" -x
  # LLVM is not instrumented, so it would not undo the poison that its headers put on memory.
  export ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1
  lit -sv --no-progress-bar "$folder/test" "$folder/test/Unit" || status=1
  # Python itself leaks.
  ASAN_OPTIONS+=:detect_leaks=0 LD_PRELOAD=$folder/libasan.so \
    pytest -q --numprocesses "$(nproc)" --tools="$folder/bin" -o pythonpath="$folder/python" ||
    status=1
  python test/Fuzz/run.py "$folder" "${1:-60}" || status=1
  return $status
}

command_lint() {
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
  set_up_python
  local file files=("$@") formatted=() compiled=() python=() typed=() shell=()
  (($#)) || mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard)
  ((${#files[@]})) || die "git lists no files here"
  for file in "${files[@]}"; do
    [[ -f $file ]] || continue
    case $file in
    # Stored files stay as they were written.
    test/Compatibility/Inputs/v[0-9]*) ;;
    # The tests that use these generate the headers that they include.
    test/*/Inputs/*.[ch]) formatted+=("$file") ;;
    *.c | *.cpp) formatted+=("$file") compiled+=("$file") ;;
    # In a whole run, a header is checked with the sources that include it.
    *.h)
      formatted+=("$file")
      (($# == 0)) || compiled+=("$file")
      ;;
    test/*.py) python+=("$file") ;;
    *.py) python+=("$file") typed+=("$file") ;;
    *.sh | .ci/run) shell+=("$file") ;;
    esac
  done

  local failed=()
  ((${#compiled[@]} == 0)) || build tile-headers TilePrecompiled
  # This example includes the header of its kernels.
  [[ ${compiled[*]} != *examples/deploy/* ]] || build saxpy
  # mypy reads the native module's generated stub.
  ((${#typed[@]} == 0)) || build TilePythonStub
  check clang-format-22 --dry-run --Werror -- "${formatted[@]}"
  check ruff check --quiet -- "${python[@]}"
  check ruff format --quiet --diff -- "${python[@]}"
  check mypy --no-error-summary -- "${typed[@]}"
  check shellcheck -- "${shell[@]}"
  check .ci/tidy.py -- "${compiled[@]}"
  ((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
  say "lint passed"
}

# check COMMAND... -- FILE...
# Runs the command on the files, if there are any. If it fails, adds it to the caller's `failed`.
check() {
  [[ ${*: -1} == -- ]] || "$@" || failed+=("$1")
}

command_static() {
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" "${STATIC_PACKAGES[@]}"
  set_up_python
  build tilec TileRuntimeShared TilePool
  local archive=build/tilec-static.tar.xz
  rm -rf build/tilec-static
  cmake --install build --component static --strip --prefix "$PWD/build/tilec-static" >/dev/null
  XZ_OPT=${XZ_OPT:--3 -T0} tar -C build -cJf $archive tilec-static
  say "wrote $archive ($(($(stat -c %s $archive) / 1000000)) MB)"
}

# Runs the README's kernel and a tool from the wheel, in an empty environment.
check_wheel() (
  local folder
  folder=$(mktemp -d)
  # shellcheck disable=SC2064 # The variable is gone by the time of the exit.
  trap "rm -rf '$folder'" EXIT
  python -m venv "$folder"
  PATH=$folder/bin:$PATH pip_install "$1"
  awk '/^```/ { if (inside) exit; inside = /python/; next } inside' README.md >"$folder/readme.py"
  [[ -s $folder/readme.py ]] || die "found no Python in README.md"
  TILEC_CACHE_SIZE=0 "$folder/bin/python" -I "$folder/readme.py"
  "$folder/bin/tile-translate" examples/vector_add.mlir --target=sm_80 >/dev/null
)

# Has build/ compile the native module for this interpreter. The compiler's objects stay as they are.
configure_for_python() {
  cmake --preset dev -U '_Python*' -U 'NB_*' -U nanobind_DIR -DPython_EXECUTABLE="$1" >/dev/null
}

# Packs the objects in build/, where `pip wheel .` would compile them all again.
command_wheel() (
  install_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  set_up_python
  if (($#)); then
    "$1" -m venv --clear build/wheel-python || die "cannot make a Python environment with '$1'"
    PATH=$PWD/build/wheel-python/bin:$PATH
    # shellcheck disable=SC2046 # Each line is one requirement.
    pip_install $(grep -E '^(nanobind|numpy|scikit-build-core)' requirements-dev.txt)
    trap 'configure_for_python "$PWD/.venv/bin/python"' EXIT
    configure_for_python "$PWD/build/wheel-python/bin/python"
  fi
  build TilePythonStatic TilePythonStub TileRuntimeShared TilePool
  rm -rf build/wheel
  mkdir -p build/wheel dist
  tar -C python --exclude='_native.*' --exclude=__pycache__ -c tilec | tar -C build/wheel -x
  cmake --install build --component python --strip --prefix "$PWD/build/wheel" >/dev/null
  pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation -w build/wheel \
    --config-settings={wheel.cmake=false,wheel.platlib=true,wheel.packages=build/wheel/tilec} \
    --config-settings='sdist.include=build/wheel/**' . || die "cannot pack the wheel"
  local wheel=(build/wheel/tilec-*.whl)
  check_wheel "${wheel[0]}"
  mv "${wheel[0]}" dist/
  wheel=("dist/${wheel[0]##*/}")
  say "wrote ${wheel[0]} ($(($(stat -c %s "${wheel[0]}") / 1000000)) MB)"
)

main() {
  local root command=${1:-} file files=()
  root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
  case $command in
  lint)
    for file in "${@:2}"; do
      [[ -f $file ]] || die "expected a file, got '$file'"
      files+=("$(realpath --relative-to="$root" "$file")")
    done
    set -- lint "${files[@]}"
    ;;
  build | fuzz) ;;
  sanitize) [[ $# -le 2 && ${2:-1} =~ ^[1-9][0-9]*$ ]] || die "expected a number of seconds" ;;
  wheel)
    (($# <= 2)) || die "'wheel' takes one interpreter, got '$3' too"
    if (($# == 2)); then
      file=$(command -v "$2") || die "expected a Python interpreter, got '$2'"
      set -- wheel "$(realpath --no-symlinks "$file")"
    fi
    ;;
  demo | test | static) (($# == 1)) || die "'$command' takes no arguments, got '$2'" ;;
  -h | --help | help)
    usage
    return
    ;;
  *)
    usage >&2
    return 2
    ;;
  esac
  cd "$root"
  "command_$command" "${@:2}"
}

main "$@"
