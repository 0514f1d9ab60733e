export interface Example {
  title: string;
  language: 'shell' | 'javascript';
  code: string;
  /** The page makes sales.csv first, if it is missing. */
  needsSales?: boolean;
}

export const EXAMPLES: Example[] = [
  {
    title: 'Refunds, under a policy',
    language: 'javascript',
    code: `// 400 orders enter the sandbox. The gate checks each refund against the policy.
const all = await orders.list({});
fs.writeFileSync("orders.json", JSON.stringify(all));

for (const { id, amount } of all.filter((order) => order.status === "damaged")) {
  try {
    await orders.refund({ id, amount });
    console.log(\`order \${id}: refunded \${amount}\`);
  } catch (error) {
    console.log(\`order \${id}: \${error.name} for \${amount}\`);
  }
}
`,
  },
  {
    title: 'Summarise a 50 MB CSV',
    language: 'shell',
    needsSales: true,
    code: `# The top three products by revenue. Only these lines would reach the model.
awk -F, '
  NR > 1 { revenue[$4] += $5 * $6 }
  END {
    for (product in revenue)
      printf "%-10s %12.2f\\n", product, revenue[product]
  }
' sales.csv | sort -k2 -rn | head -3 | tee top3.txt
`,
  },
  {
    title: 'Tools in a pipeline',
    language: 'shell',
    code: `while read -r city; do
  tool get_weather --city "$city"
done < data/cities.txt | jq -rs 'sort_by(-.temp)[] | "\\(.city): \\(.temp) °C, \\(.sky)"'

tool orders/list | jq -c 'group_by(.region) | map({(.[0].region): map(.amount) | add}) | add'
`,
  },
  {
    title: 'An email that is denied',
    language: 'shell',
    code: `tool email/send --to team@example.com --text "The report is ready"

# The policy allows only example.com. Edit it, press Apply, and run this again.
tool email/send --to someone@example.net --text "$(tool orders/list | head -c 60)"
echo "exit code $?"
`,
  },
  {
    title: 'A script that never ends',
    language: 'javascript',
    code: `// Press Stop, or wait 10 seconds for the timeout. Earlier files stay.
console.log("spinning…");
while (true) {
  try {
    for (;;);
  } catch {}
}
`,
  },
];
