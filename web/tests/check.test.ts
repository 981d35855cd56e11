import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  branch,
  button,
  checkSample,
  copied,
  editor,
  expect,
  field,
  file,
  paste,
  press,
  rules,
  sample,
} from "./site.js";
import { root, settled, test, verdict } from "./site.js";

const wrongAccount = (text: string): string => text.replace("agents-sa", "default");
const wrongUrl = (text: string): string => text.replace("decomposer.agents.svc", "decomposer.other.svc");

test("a finding links to its line and its rule", async ({ page }) => {
  await checkSample(page, wrongAccount);
  await expect(rules(page)).toHaveText(["service-account"]);
  await expect(rules(page)).toHaveAttribute("href", "docs/rules/service-account.html");
  await button(page, /^manifests\.yaml:\d+:\d+$/).click();
  await expect(editor(page)).toBeFocused();
  await expect(page.locator(".cm-activeLine")).toContainText("serviceAccountName: default");
  await expect(page.locator(".cm-activeLine .key")).toHaveText("serviceAccountName");
  await page.keyboard.press("Shift+End");
  await page.keyboard.type("agents-sa");
  await expect(verdict(page)).toContainText("Meets the standard");
});

test("a squiggle is in place after non-ASCII text, with CRLF too", async ({ page }) => {
  const text = (await sample(page)).replace(
    /^data:.*?^---/ms,
    'data: {A: "é😀😀日本", AGENT_SELF_URL: "http://wrong", REGISTRY_URL: "http://agent-gateway.agents.svc.cluster.local"}\n---',
  );
  await press(page, "Check");
  const buffer = Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  await field(page, "Open files").setInputFiles({ name: "windows.yaml", mimeType: "text/yaml", buffer });
  await expect(page.locator(".cm-lintRange-error")).toHaveText('"http://wrong"');
});

test("a fix is shown as a diff first, and the editor can undo it", async ({ page }) => {
  const before = await checkSample(page, (text) => wrongUrl(wrongAccount(text)));
  await press(page, "Fix");
  await expect(page.locator("dialog del")).toHaveText(/decomposer\.other/);
  await expect(page.locator("dialog ins")).toHaveText(/decomposer\.agents/);
  await page.keyboard.press("Escape");
  expect(await copied(page, "manifests.yaml")).toBe(before);
  await press(page, "Fix", "Fix 1 finding");
  await expect(rules(page)).toHaveText(["service-account"]);
  await editor(page).press("ControlOrMeta+z");
  await expect(rules(page)).toHaveText(["self-url", "service-account"]);
});

test("fixing all takes unsafe fixes only on request, and its diff hides secrets", async ({ page }) => {
  const leak = (text: string): string => text.replace(/^ {2}AGENT_SELF_URL/m, "  DB_PASSWORD: hunter2\n$&");
  await checkSample(page, (text) => leak(wrongUrl(wrongAccount(text))));
  await press(page, "Fix all");
  await expect(button(page, "Fix 1 finding")).toBeVisible();
  await expect(page.getByRole("dialog")).toContainText("DB_PASSWORD: *******");
  await page.getByLabel("Include unsafe fixes").check();
  await press(page, "Fix 2 findings");
  await expect(rules(page)).toHaveText(["config-secret"]);
  expect(await copied(page, "manifests.yaml")).toContain("DB_PASSWORD: hunter2");
});

test("opening in the form says what is left behind", async ({ page }) => {
  await checkSample(page, (text) =>
    text.replaceAll("decomposer", "legacy").replace(/^( +)serviceAccountName/m, "$1priorityClassName: high\n$&"),
  );
  await press(page, "Open in form");
  await expect(page.getByRole("dialog")).toContainText(/left behind.*priorityClassName/);
  await press(page, "Open legacy");
  await expect(field(page, "Name")).toHaveValue("legacy");
  await expect(file(page, "agent.yaml")).toContainText("modelName: gpt-4o");
});

test("editing generated YAML loses neither the form nor earlier edits", async ({ page }) => {
  await page.goto("./");
  await press(page, "Edit in Check");
  await editor(page).pressSequentially("# mine\n");
  await press(page, "Create");
  await expect(field(page, "Name")).toHaveValue("decomposer");
  await press(page, "Edit in Check");
  await expect(field(page, "File name")).toHaveValue("copy-2/decomposer/k8s/deployment.yaml");
  await expect(verdict(page)).toHaveText(/Meets the standard.*2 agents/);
  await branch(page, "decomposer/k8s/deployment.yaml").click();
  await expect(editor(page)).toContainText("# mine");
});

test("a finding in another file brings that file into view", async ({ page }) => {
  await page.goto("./#example=self-url");
  await expect(field(page, "File name")).toHaveValue("k8s/configmap.yaml");
  await branch(page, "k8s/deployment.yaml").click();
  await expect(editor(page)).toContainText("kind: Deployment");
  await button(page, /^k8s\/configmap\.yaml:/).click();
  await expect(page.locator(".cm-activeLine")).toContainText("AGENT_SELF_URL");
  await expect(page.locator(".cm-activeLine .cm-lintRange-error")).toBeVisible();
});

test("a file is opened wherever it is dropped, and one that is no text is a finding", async ({ page }) => {
  const text = wrongAccount(await sample(page));
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array([0x80, 0xff])], "binary.yaml"));
    transfer.items.add(new File([text], "dropped.yaml"));
    return transfer;
  }, text);
  await page.getByRole("heading", { name: "plimsoll" }).dispatchEvent("drop", { dataTransfer });
  await expect(rules(page)).toHaveText(["syntax", "service-account"]);
  await expect(page.locator(".note").first()).toContainText(/binary.yaml.*not valid UTF-8/);
  await branch(page, "binary.yaml").click();
  await press(page, "Close binary.yaml");
  await field(page, "File name").fill("deploy/app.yaml");
  await field(page, "File name").press("Enter");
  await expect(rules(page)).toHaveText(["file-layout", "service-account"]);
  await press(page, "Close deploy/app.yaml");
  await expect(rules(page)).toHaveCount(0);
  await press(page, "Undo");
  await expect(rules(page)).toHaveCount(2);
});

test("markup stays text in every view", async ({ page }) => {
  const markup = "<script>alert(1)</script><img src=x>";
  await checkSample(
    page,
    (text) =>
      `${text.replace("agents-sa", markup)}---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: "${markup}"}}`,
  );
  for (const view of ["Findings", "Diagram", "Admission"]) {
    await press(page, view);
    await expect(page.getByRole("region", { name: "Result" })).toContainText(markup);
    await expect(page.locator("main :is(script, img[src=x])")).toHaveCount(0);
  }
  await press(page, "Create");
  await field(page, "Role").fill(markup);
  await expect(page.getByRole("region", { name: "agent.yaml" })).toContainText(markup);
  await expect(page.locator("main :is(script, img[src=x])")).toHaveCount(0);
});

test("the diagram marks the broken link, and follows the text", async ({ page }) => {
  const text = await checkSample(page, wrongAccount);
  await press(page, "Diagram");
  await expect(page.locator(".node .caption")).toHaveText([
    "Gateway",
    "Service",
    "ConfigMap",
    "Service account",
    "Telemetry",
    "Key Vault",
    "Deployment",
  ]);
  await expect(page.locator(".link.error")).toHaveAttribute("data-part", "Service account");
  await paste(page, text.replace("Name: default", "Name: agents-sa").replace("targetPort: 8000", "targetPort: 9"));
  await expect(page.locator(".link.error")).toHaveAttribute("data-part", "Service");
});

test("admission runs the module that ships", async ({ page, site }) => {
  const [text, terminal] = [await checkSample(page, wrongAccount), page.locator(".terminal")];
  expect(site.requested).not.toContain("/plimsoll-policy.wasm");
  await press(page, "Admission");
  await expect(terminal).toContainText("configmap/decomposer-config created");
  await expect(terminal).toContainText(/error when creating "manifests.yaml".*denied the request: \[service-account\]/);
  await expect(terminal).not.toContainText("deployment.apps/decomposer created");
  expect(site.requested).toContain("/plimsoll-policy.wasm");

  await paste(page, text.replace("Name: default", "Name: agents-sa"));
  await expect(terminal).toContainText("deployment.apps/decomposer created");
  await expect(terminal).not.toContainText("Warning");
  await page.getByLabel("First apply").check();
  await expect(terminal).toContainText("Warning: [service-missing]");
});

test("admission says so when the module is missing", async ({ page }) => {
  await page.route("**/plimsoll-policy.wasm", (route) => route.fulfill({ status: 404 }));
  await page.goto("./");
  await press(page, "Admission");
  await expect(page.locator(".callout.error")).toContainText("404 for plimsoll-policy.wasm");
});

test("a hundred agents are all checked", async ({ page }) => {
  const copy = (text: string, n: number): string => wrongAccount(text).replaceAll("decomposer", `agent-${String(n)}`);
  await checkSample(page, (text) => Array.from({ length: 100 }, (_, n) => copy(text, n)).join("---\n"));
  await settled(page);
  await expect(verdict(page)).toHaveText(/100 errors.*100 agents checked/);
  await button(page, /^Show more/).click();
  await expect(rules(page)).toHaveCount(100);
});

test("a folder's profile may extend another, and its own rules link to their page", async ({ page }, info) => {
  const folder = info.outputPath("own-rules");
  cpSync(join(root, "examples/own-rules"), folder, { recursive: true });
  const agent = join(folder, "search/agent.yaml");
  writeFileSync(agent, readFileSync(agent, "utf8").replace("replicas: 2", "replicas: 1"));
  await page.goto("./");
  await press(page, "Check");
  await field(page, "Open folder").setInputFiles(folder);
  await expect(rules(page)).toHaveText(["custom/two-replicas"]);
  await expect(rules(page)).toHaveAttribute("href", "docs/own-rules.html");
  await expect(page.locator(".note .severity")).toHaveText("error");
});

test("a workload that is no agent gets the label and the namespace to add", async ({ page }) => {
  await page.goto("./");
  await press(page, "Check");
  const pod = "{metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}";
  const spec = `{selector: {matchLabels: {app: a}}, template: ${pod}}`;
  await paste(page, `apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: ${spec}\n`);
  await expect(page.getByText("Skipped Deployment a")).toContainText(
    "component: agent and put them in namespace agents",
  );
});
