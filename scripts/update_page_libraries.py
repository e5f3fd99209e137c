"""Copy the page's JavaScript libraries from npm into the package, unchanged, with their licences and versions.

python scripts/update_page_libraries.py
pytest tests/web/page
"""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

VENDOR = Path(__file__).parents[1] / "src/tidegraph/web/page/vendor"
WANTED = ("markdown-it@15", "d3-force@3", "d3-dsv@3", "eventsource-parser@3")
BUILDS = {
    "markdown-it": "dist/browser/markdown-it.esm.min.mjs",
    "d3-dsv": "dist/d3-dsv.min.mjs",
    "eventsource-parser": "dist/index.js",
    # Their ES modules import each other by bare names, which takes an inline import map that the page's policy forbids.
    **{name: f"dist/{name}.min.js" for name in ("d3-dispatch", "d3-quadtree", "d3-timer", "d3-force")},
}
INSIDE_MARKDOWN_IT = ("entities", "linkify-it", "mdurl", "punycode.js", "uc.micro")


def main() -> None:
    with TemporaryDirectory() as folder:
        subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", folder, *WANTED], check=True)
        modules = Path(folder, "node_modules")
        VENDOR.mkdir(exist_ok=True)
        for name, build in BUILDS.items():
            shutil.copyfile(modules / name / build, VENDOR / f"{name}.js")
        versions = {name: json.loads((modules / name / "package.json").read_bytes())["version"] for name in BUILDS}
        (VENDOR / "versions.json").write_text(json.dumps(versions, indent=2) + "\n")
        licences = {name: min((modules / name).glob("LICENSE*")) for name in (*BUILDS, *INSIDE_MARKDOWN_IT)}
        texts = (f"== {name} ==\n\n{path.read_text(encoding='utf-8')}" for name, path in licences.items())
        (VENDOR / "LICENSES.txt").write_text("\n".join(texts), encoding="utf-8")


if __name__ == "__main__":
    main()
