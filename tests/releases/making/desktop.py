"""What one person's use leaves behind: journals in each store, a collection in each, months and saved files."""

import os
import shutil

from releases.kept import ROOT
from releases.making import documents, journals, months
from releases.making.dumps import keep_files, keep_json, keep_postgres
from support.servers import Postgres

from roundel.documents import Collection


def make(source, target):
    with Postgres() as server:
        url = server.fresh()
        sqlite = str(ROOT / "home/sessions.db")
        collections = [Collection("finance"), Collection("finance", store=url)]
        documents.add_first(collections)
        earlier = collections[0].files()
        months.make_chain()
        journals.write_files()
        for store in (url, f"jsonl:{ROOT / 'sessions'}", sqlite):
            journals.record(store, months.close_options())
        journals.saved_files(sqlite)
        del os.environ["ROUNDEL_STORE"]
        documents.add_changes(collections)
        contents = [documents.contents(collection, earlier) for collection in collections]
        assert contents[0] == contents[1]
        keep_json(target / "collection.json", contents[0])
        keep_postgres(url, target)
    shutil.rmtree(ROOT / "home/document-copies")  # a cache of what PostgreSQL holds, which another machine lacks
    keep_files(ROOT, target)
