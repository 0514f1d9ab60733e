// Finds where a policy's mistake is. The host says what it is, but knows no positions.
import { jsonLanguage } from '@codemirror/lang-json';
import type { Diagnostic } from '@codemirror/lint';
import { Sandbox } from 'amla-sandbox';
import { messageOf } from './dom.js';
import { TOOLS } from './samples.js';

type Node = ReturnType<typeof jsonLanguage.parser.parse>['topNode'];

function complaintAbout(policy: string): Promise<string | undefined> {
  const accept = (sandbox: Sandbox) => void sandbox.close();
  return Sandbox.create({ tools: TOOLS, policy }).then(accept, messageOf);
}

function nodesIn(root: Node): Node[] {
  const nodes: Node[] = [];
  root.cursor().iterate(({ node }) => void nodes.push(node));
  return nodes;
}

/** The first capability or rule without which the host would say something else. */
async function findCulprit(text: string, root: Node, message: string): Promise<Node | undefined> {
  const top = root.firstChild!;
  const lists = [top, ...top.getChildren('Property').map((property) => property.lastChild!)];
  for (const list of lists) {
    for (const item of list.getChildren('Object')) {
      const [before, after] = [item.prevSibling!, item.nextSibling!];
      const from = after.name !== ',' && before.name === ',' ? before.from : item.from;
      const without = text.slice(0, from) + text.slice(after.name === ',' ? after.to : item.to);
      const complaint = await complaintAbout(without);
      // Taking an item out changes the numbers of the later ones.
      if (complaint?.replace(/\d+/g, '') !== message.replace(/\d+/g, '')) return item;
    }
  }
  return undefined;
}

export async function findMistake(text: string): Promise<Diagnostic | undefined> {
  const message = await complaintAbout(text);
  if (message === undefined) return undefined;
  const root = jsonLanguage.parser.parse(text).topNode;
  const source = ({ from, to }: Node) => text.slice(from, to);
  const isRepeated = (node: Node) =>
    node.name === 'PropertyName' &&
    node
      .parent!.parent!.getChildren('Property')
      .some((other) => other.from < node.from && source(other.firstChild!) === source(node));
  let place = nodesIn(root).find((node) => node.type.isError || isRepeated(node));
  if (!place) {
    const item = (await findCulprit(text, root, message)) ?? root;
    // A message names what is wrong before it lists what would be right, and also names the tool.
    const mention = (node: Node) => message.search(quoted(source(node).slice(1, -1)));
    const named = nodesIn(item).filter(
      (node) =>
        ['String', 'PropertyName'].includes(node.name) &&
        mention(node) >= 0 &&
        !Object.hasOwn(TOOLS, source(node).slice(1, -1)),
    );
    // Or else it repeats a whole constraint.
    const isQuotedWhole = (node: Node) =>
      node.name === 'Object' &&
      message.replace(/\s/g, '').includes(source(node).replace(/\s/g, ''));
    const [first] = named.sort((a, b) => mention(a) - mention(b));
    place = nodesIn(item).find(isQuotedWhole) ?? first ?? item;
  }
  return { from: place.from, to: place.to, severity: 'error', message };
}

function quoted(word: string): RegExp {
  return new RegExp(`["']${word.replace(/\W/g, '\\$&')}["']`);
}
