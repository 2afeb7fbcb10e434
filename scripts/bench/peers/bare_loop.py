"""The least that judges a file: the openai SDK in an asyncio loop, with no store and no report."""

import asyncio
import json
import sys

from openai import AsyncOpenAI


async def main(path: str, model: str, criterion: str, concurrency: str) -> None:
    client, slots = AsyncOpenAI(), asyncio.Semaphore(int(concurrency))

    async def judge(line: str) -> bool:
        case = json.loads(line)
        prompt = f"{criterion}\nQuestion: {case['input']}\nAnswer: {case['output']}\nReply in JSON: reason, score."
        async with slots:
            reply = await client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}])
        return bool(json.loads(reply.choices[0].message.content)["score"] >= 7)

    with open(path) as lines:
        sys.exit(not all(await asyncio.gather(*map(judge, lines))))


asyncio.run(main(*sys.argv[1:]))
