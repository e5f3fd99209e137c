"""Reading a published graph by its keys, and writing made-up filings to build one from."""

import zipfile
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from scripts.sec_format import Cover, data_set, made_up_cusip

Q4, Q1, Q2 = date(2023, 12, 31), date(2024, 3, 31), date(2024, 6, 30)
BERKSHIRE, APPLE = 1067983, "037833100"
ALDER, BIRCH, CEDAR, DOGWOOD, ELM = map(made_up_cusip, range(1, 6))
NAMES = {ALDER: "ALDER INC", BIRCH: "BIRCH CORP", CEDAR: "CEDAR CO", DOGWOOD: "DOGWOOD INC", ELM: "ELM LTD"}
TABLES = ["graph_nodes", "graph_edges", "books", "book_notices", "security_prices", "corporate_actions"]


def _key(holder):
    return f"{holder:010}" if isinstance(holder, int) else holder


@dataclass(frozen=True)
class Graph:
    database: object
    collection: str

    async def edges(self, relation, src=None, dst=None, asof=None):
        """Return the edges as their attrs, with `weight`, `asof` and the keys `src` and `dst`."""
        rows = await self.database.fetch(
            """
            SELECT s.key_txt AS src, d.key_txt AS dst, asof, weight::float8, attrs
            FROM graph_edges e JOIN graph_nodes s ON s.node_id = src JOIN graph_nodes d ON d.node_id = dst
            WHERE e.collection = $1 AND relation = $2 AND (s.key_txt = $3 OR $3 IS NULL)
              AND (d.key_txt = $4 OR $4 IS NULL) AND (asof = $5 OR $5 IS NULL) ORDER BY 1, 2, 3
            """,
            *(self.collection, relation, _key(src), dst, asof),
        )
        return [{**row["attrs"], **row} for row in rows]

    async def edge(self, relation, src=None, dst=None, asof=None):
        (found,) = await self.edges(relation, src, dst, asof)
        return found

    async def trades(self, src=None, dst=None, asof=None):
        """Return the signed shares traded, by holder and security."""
        return {
            (edge["src"].lstrip("0"), edge["dst"]): sign * edge["weight"]
            for relation, sign in (("bought", 1), ("sold", -1))
            for edge in await self.edges(relation, src, dst, asof)
        }

    async def book(self, holder, asof):
        return await self.database.fetchrow(
            """
            SELECT b.* FROM books b JOIN graph_nodes ON node_id = holder
            WHERE b.collection = $1 AND key_txt = $2 AND asof = $3
            """,
            *(self.collection, _key(holder), asof),
        )

    async def nodes(self, kind):
        query = "SELECT key_txt, name, meta, node_id FROM graph_nodes WHERE collection = $1 AND kind = $2"
        rows = await self.database.fetch(query, self.collection, kind)
        return {row["key_txt"]: {**row["meta"], **row} for row in rows}

    async def actions(self, security):
        return await self.database.fetch(
            """
            SELECT a.*, t.key_txt AS became FROM corporate_actions a JOIN graph_nodes s ON s.node_id = security
            LEFT JOIN graph_nodes t ON t.node_id = successor WHERE a.collection = $1 AND s.key_txt = $2 ORDER BY asof
            """,
            *(self.collection, security),
        )

    async def dump(self, tables=TABLES):
        """Return every row, ids and all."""
        query = "SELECT to_jsonb(t)::text FROM {} t WHERE collection = $1 ORDER BY 1"
        return {
            table: [row[0] for row in await self.database.fetch(query.format(table), self.collection)]
            for table in tables
        }


@dataclass(frozen=True)
class Report:
    """A made-up 13F. `rows` gives the shares and the price of each CUSIP."""

    cik: int
    period: date
    rows: dict
    amendment: str | None = None
    days_late: int = 40
    unit: int = 1
    names: dict = field(default_factory=dict)
    withholds: bool = False
    managers: dict = field(default_factory=dict)
    """The cell of other managers, by CUSIP."""

    @property
    def cover(self):
        filed = self.period + timedelta(days=self.days_late)
        return Cover(self.cik, f"Made-Up Manager {self.cik}", self.period, filed, self.amendment)


def write_reports(path, *reports):
    rows = [
        (one.cover.accession, (NAMES | one.names).get(cusip, cusip), cusip, round(shares * price / one.unit), shares)
        for one in reports
        for cusip, (shares, price) in one.rows.items()
    ]
    frame = pl.DataFrame(rows, ["ACCESSION_NUMBER", "NAMEOFISSUER", "CUSIP", "VALUE", "SSHPRNAMT"], orient="row")
    cells = [one.managers.get(cusip) for one in reports for cusip in one.rows]
    frame = frame.with_columns(OTHERMANAGER=pl.Series(cells, dtype=pl.String))
    tables = data_set([report.cover for report in reports], frame)
    omitted = pl.col("ACCESSION_NUMBER").is_in([one.cover.accession for one in reports if one.withholds])
    tables["SUMMARYPAGE.tsv"] = tables["SUMMARYPAGE.tsv"].with_columns(
        ISCONFIDENTIALOMITTED=pl.when(omitted).then(pl.lit("Y"))
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, table in tables.items():
            archive.writestr(zipfile.ZipInfo(name), table.write_csv(separator="\t"))
    return path


def write_lines(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


async def found(pool, collection, code):
    query = "SELECT message FROM build_findings WHERE collection = $1 AND code = $2"
    return [row["message"] for row in await pool.fetch(query, collection, code)]


def warned(result, code):
    return [warning["message"] for warning in result["warnings"] if warning["code"] == code]
