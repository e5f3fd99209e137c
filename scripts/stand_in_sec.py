"""Serve local files on loopback as the SEC would: listing pages, data sets, reference files and EDGAR.

    uv run python scripts/stand_in_sec.py --port 8900 FOLDER

Then start a worker with TIDEGRAPH_SEC_URL and TIDEGRAPH_SEC_DATA_URL set to the address that it prints.
Files are found by their names: `*_form13f.zip`, `cnsfails*`, `13flist*`, `company_tickers*.json`, `CIK*.json`, and full
submissions named after their accession number. A table with `cik`, `sic` and `sic_desc` gives issuers' records.
"""

import argparse
import csv
import io
import json
import re
import threading
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from tidegraph.files.bundles import LocalFile
from tidegraph.ownership.readers.envelopes import open_envelope
from tidegraph.ownership.sec.listings import (
    DATA_SETS_FOLDER,
    DATA_SETS_PAGE,
    FAILS_FOLDER,
    FAILS_PAGE,
    OFFICIAL_LISTS_FOLDER,
    OFFICIAL_LISTS_PAGE,
)

_COLUMNS = ("form", "accessionNumber", "reportDate", "filingDate")


class Request(NamedTuple):
    at: float
    path: str
    agent: str
    offset: int


@dataclass
class Sec:
    url: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)
    has_pages: bool = True
    # Faults, each used once: statuses to answer with, and how many bytes of a zip to send before hanging up.
    statuses: list[int] = field(default_factory=list)
    drops: list[int] = field(default_factory=list)
    # Faults that last: any path with one of these in it gets 503, and everyone gets the rate-limit page.
    broken: set[str] = field(default_factory=set)
    shuts_out: bool = False

    @property
    def environment(self) -> dict[str, str]:
        return {"TIDEGRAPH_SEC_URL": self.url, "TIDEGRAPH_SEC_DATA_URL": self.url}

    def publish(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.name.endswith("_form13f.zip"):
                self.files[DATA_SETS_FOLDER + path.name] = path.read_bytes()
            elif half := re.match(r"cnsfails-?(\d{4})-?(\d\d[ab])", path.name):
                self.files[f"{FAILS_FOLDER}cnsfails{half[1]}{half[2]}.zip"] = _zipped(path)
            elif path.name.startswith("13flist"):
                self.files[OFFICIAL_LISTS_FOLDER + path.name] = path.read_bytes()
            elif re.fullmatch(r"company_tickers\w*\.json", path.name):
                self.files[f"/files/{path.name}"] = path.read_bytes()
            elif re.fullmatch(r"CIK\d{10}.*\.json", path.name):
                self.files[f"/submissions/{path.name}"] = path.read_bytes()
            elif path.suffix in (".txt", ".nc"):
                self._publish_submission(path)
            elif path.suffix == ".csv":
                self._publish_industries(path)

    def content(self, path: str) -> bytes | None:
        folder = {
            DATA_SETS_PAGE: DATA_SETS_FOLDER,
            FAILS_PAGE: FAILS_FOLDER,
            OFFICIAL_LISTS_PAGE: OFFICIAL_LISTS_FOLDER,
        }.get(path)
        if folder is None or not self.has_pages:
            return self.files.get(path)
        links = (f'<a href="{name}">{name}</a>' for name in list(self.files) if name.startswith(folder))
        return f"<html><body>{'<br>'.join(links)}</body></html>".encode()

    def _publish_submission(self, path: Path) -> None:
        if not path.read_bytes().startswith((b"<SEC-DOCUMENT>", b"<SUBMISSION>")):
            return
        filing = open_envelope(LocalFile(name=path.name, path=path))
        if filing.cik and filing.period:
            self.files[f"/Archives/edgar/data/{int(filing.cik)}/{filing.accession}.txt"] = path.read_bytes()
            with self._record(filing.cik) as record:
                for column, value in zip(
                    _COLUMNS, (filing.form, filing.accession, filing.period, filing.filed), strict=True
                ):
                    record["filings"]["recent"][column].insert(0, str(value))

    def _publish_industries(self, path: Path) -> None:
        for row in csv.DictReader(io.StringIO(path.read_text(errors="replace"))):
            if row.get("cik") and row.get("sic"):
                with self._record(row["cik"].zfill(10)) as record:
                    record.update(sic=row["sic"], sicDescription=row.get("sic_desc", ""))

    @contextmanager
    def _record(self, cik: str) -> Iterator[dict[str, Any]]:
        path = f"/submissions/CIK{cik}.json"
        blank = {"cik": cik, "filings": {"recent": {column: [] for column in _COLUMNS}, "files": []}}
        record = json.loads(self.files[path]) if path in self.files else blank
        yield record
        self.files[path] = json.dumps(record).encode()


def _zipped(path: Path) -> bytes:
    if path.suffix == ".zip":
        return path.read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo(path.name), path.read_bytes(), zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def _handler(sec: Sec) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            agent, content = self.headers.get("User-Agent", ""), sec.content(self.path)
            tag = f'"{sha256(content or b"").hexdigest()[:16]}"'
            asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
            offset = int(asked[1]) if asked and self.headers.get("If-Range", tag) == tag else 0
            sec.requests.append(Request(time.monotonic(), self.path, agent, offset))
            if "@" not in agent:
                self.send_error(403, "Your Request Originates from an Undeclared Automated Tool")
            elif sec.shuts_out:
                self.send_error(403, "SEC.gov | Request Rate Threshold Exceeded")
            elif any(part in self.path for part in list(sec.broken)):
                self.send_error(503)
            elif sec.statuses or content is None:
                self.send_error(sec.statuses.pop(0) if sec.statuses else 404)
            else:
                self._send(content, offset, tag)

        def _send(self, content: bytes, offset: int, tag: str) -> None:
            self.send_response(206 if offset else 200)
            self.send_header("Accept-Ranges", "bytes")
            self.send_header("ETag", tag)
            self.send_header("Content-Length", str(len(content) - offset))
            if offset:
                self.send_header("Content-Range", f"bytes {offset}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            stop = offset + sec.drops.pop(0) if sec.drops and self.path.endswith(".zip") else None
            with suppress(ConnectionError):
                self.wfile.write(content[offset:stop])

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return Handler


@contextmanager
def running(port: int = 0) -> Iterator[Sec]:
    sec = Sec()
    with ThreadingHTTPServer(("127.0.0.1", port), _handler(sec)) as server:
        sec.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield sec
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="files and folders to serve")
    parser.add_argument("--port", type=int, default=0)
    arguments = parser.parse_args()
    with running(arguments.port) as sec, suppress(KeyboardInterrupt):
        sec.publish(file for path in arguments.paths for file in [path, *sorted(path.rglob("*"))] if file.is_file())
        print(" ".join(f"{name}={value}" for name, value in sec.environment.items()), flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
