"""Checks where an account's answers come from: its help pages and its shop."""

from balie_agent.adapters.business_api import BusinessApi
from balie_agent.adapters.rag_client import RagClient
from balie_agent.checkups.report import Report, of_account
from balie_agent.config.accounts import Account
from balie_agent.wiring.shops import build_shop


async def check_rag(report: Report, rag: RagClient, name: str, account: Account) -> None:
    fix = "Start it with `balie up`, or check BALIE_RAG_URL and BALIE_RAG_KEY."
    for collection in sorted({a.collection for a in account.agents.values() if a.collection}):
        with report.checking(of_account("RAG API", name), fix):
            path = f"/v1/collections/{collection}/search"
            response = await rag.send(name, "POST", path, json={"query": "help"})
            if response.status_code in (401, 403):
                report.fault("It refuses the key. Check BALIE_RAG_KEY, or `rag_key`.")
            elif response.status_code == 404:
                report.fault(f"It has no collection `{collection}`. Run `balie ingest`.")
            elif response.is_success:
                report.ok(f"The collection `{collection}` can be searched.")
            else:
                report.fault(f"It answers HTTP {response.status_code}. See its log.")


async def check_shop(report: Report, name: str, account: Account) -> None:
    with report.checking(of_account("Shop", name), "Check `shop`; docs/shops.md has the steps."):
        if not account.shop.is_set_up:
            report.note("None, so the agent has no order tools. See docs/shops.md.")
            return
        http = BusinessApi()
        try:
            async for finding in build_shop(http, account.shop, name).check():
                report.say(finding.level, finding.text)
        finally:
            await http.close()
