#!/bin/sh
# conda-install.sh FOLDER SPEC...: installs conda-forge packages, with no need for conda.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
installer="$root/.deps/installer"
if [ ! -e "$installer/.complete" ]; then
    python3 -m venv "$installer"
    "$installer/bin/pip" install --quiet 'py-rattler==0.30.*'
    touch "$installer/.complete"
fi
exec "$installer/bin/python" "$root/scripts/conda_install.py" "$@"
