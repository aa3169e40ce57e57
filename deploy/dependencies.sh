# shellcheck shell=bash
# Provides what a build needs: from Debian's packages, or else in a conda-forge environment, or else not at all, which
# leaves CMake to find it. QUARRY_DEPENDENCIES=debian, conda or system makes the choice, and QUARRY_MPI=mpich changes
# the environment's MPI.

conda_program() {
  local name
  for name in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
    type -P "$name" && return
  done
  return 1
}

# install_environment PREFIX FOLDER..., of which each has an environment.yml.
install_environment() {
  local prefix=$1 conda specs action=install
  shift
  mapfile -t specs < <(for folder; do sed -n '/^dependencies:/,$ s/^  - \([^#]*[^# ]\).*/\1/p' "$folder/environment.yml"; done)
  [[ -d $prefix/conda-meta ]] || { action=create && specs+=("${QUARRY_MPI:-openmpi}"); }
  [[ $action == install && -z $(printf '%s\n' "${specs[@]}" | grep -vxFf "$prefix/quarry-specs" 2>&1) ]] && return
  conda=$(conda_program) || { echo "There is no micromamba, mamba or conda on the PATH." >&2 && return 1; }
  echo "Installing a conda-forge environment into $prefix" >&2
  "$conda" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${specs[@]}" >&2
  printf '%s\n' "${specs[@]}" >>"$prefix/quarry-specs"
}

# provide_dependencies ROOT FOLDER..., of which each has a packages.txt too. It sets `dependencies` to its choice.
provide_dependencies() {
  local root=$1 prefix=$1/build/environment folders
  shift
  folders=("${@/#/$root/}")
  dependencies=${QUARRY_DEPENDENCIES:-}
  [[ -z $dependencies && -d $prefix ]] && dependencies=conda
  if [[ -z $dependencies ]]; then
    dependencies=debian
    "$root/deploy/install-packages" "${folders[@]/%//packages.txt}" && return
    dependencies=system
    [[ ! -f $root/build/build.ninja && ! -f $root/build/Makefile ]] && conda_program >/dev/null && dependencies=conda
  fi
  case $dependencies in
    debian) "$root/deploy/install-packages" "${folders[@]/%//packages.txt}" ;;
    conda)
      install_environment "$prefix" "${folders[@]}"
      # The environment is not activated, as that would tune the compiler for an old processor.
      export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CC=$prefix/bin/gcc CXX=$prefix/bin/g++
      export MPI_HOME=$prefix QUARRY_PYTHON=$prefix/bin/python3
      ;;
    system) echo "Building with the libraries that CMake finds. With micromamba on the PATH, they would be installed." >&2 ;;
    *) echo "QUARRY_DEPENDENCIES must be debian, conda or system, not \"$dependencies\"" >&2 && return 2 ;;
  esac
}
