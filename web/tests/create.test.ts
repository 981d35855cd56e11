import { readFileSync } from "node:fs";
import { join } from "node:path";
import { addRow, button, choose, copied, expect, field, file, plimsoll, press, rules, test } from "./site.js";
import { unfold, unpack, verdict } from "./site.js";

test.beforeEach(({ page }) => page.goto("./"));

test("typing changes both files and a finding", async ({ page }) => {
  await expect(verdict(page)).toHaveText("Meets the standard");
  await field(page, "Name").press("End");
  await field(page, "Name").pressSequentially("-two");
  await expect(file(page, "k8s/deployment.yaml")).toContainText("app: decomposer-two");
  await unfold(page, "Image, port and namespace");
  await field(page, "Namespace").pressSequentially("factory");
  await expect(file(page, "k8s/configmap.yaml")).toContainText("http://decomposer-two.factory.svc.cluster.local");
  await expect(rules(page)).toHaveText(["own-namespace"]);
  await press(page, "Next steps");
  await expect(page.locator(".steps")).toContainText("--subject system:serviceaccount:factory:agents-sa");
  await expect(page.locator(".steps")).toContainText("governedNamespaces: [agents, factory]");
});

test("invalid text is kept, with its error at its field", async ({ page }) => {
  await unfold(page, "Image, port and namespace");
  await field(page, "Port").pressSequentially("80x");
  await field(page, "Name").fill("Not Valid");
  await expect(field(page, "Port")).toHaveValue("80x");
  await expect(field(page, "Port")).toHaveAccessibleDescription(/number/);
  await expect(field(page, "Name")).toHaveAccessibleDescription(/Not Valid is not allowed/);
  await expect(button(page, "Download zip")).toBeDisabled();
  await unfold(page, "Image, port and namespace");
  await press(page, "Port");
  await expect(field(page, "Port")).toBeFocused();
});

for (const preset of ["Small", "Standard", "Heavy", "Own namespace"]) {
  test(`the zip of the preset "${preset}" passes the command, and is what it renders`, async ({ page }, info) => {
    const folder = info.outputPath();
    await press(page, preset);
    expect(await unpack(page, folder)).toEqual(["k8s/configmap.yaml", "k8s/deployment.yaml", "agent.yaml"]);
    expect(plimsoll(["check", "."], folder)).toMatchObject({ status: 0 });
    expect(plimsoll(["render", "agent.yaml", "--out", "again"], folder)).toMatchObject({ status: 0 });
    for (const name of ["configmap.yaml", "deployment.yaml"]) {
      expect(readFileSync(join(folder, "k8s", name), "utf8")).toBe(readFileSync(join(folder, "again", name), "utf8"));
    }
  });
}

test("under a site's profile, the zip holds that profile and passes", async ({ page, site }, info) => {
  site.profile = "namespace: bots\nserviceAccount: bots-sa\n";
  await page.reload();
  await expect(file(page, "k8s/deployment.yaml")).toContainText("serviceAccountName: bots-sa");
  expect(await unpack(page, info.outputPath())).toContain("plimsoll.yaml");
  expect(plimsoll(["check", "k8s/"], info.outputPath())).toMatchObject({ status: 0 });
});

test("a preset can be undone", async ({ page }) => {
  await field(page, "Name").fill("mine");
  await press(page, "Heavy");
  await expect(page.getByRole("radio", { checked: true })).toHaveAccessibleName(/heavy.*CPU 500m \/ 1.*1Gi \/ 2Gi/);
  await press(page, "Undo");
  await expect(field(page, "Name")).toHaveValue("mine");
  await expect(page.getByRole("radio", { checked: true })).toHaveAccessibleName(/^standard/);
});

test("a focused field highlights its lines", async ({ page }) => {
  await unfold(page, "Image, port and namespace", "Config and secrets");
  await field(page, "Port").focus();
  await expect(page.locator(".marked")).toHaveText([/PORT: "8000"/, /containerPort: 8000/, /targetPort: 8000/]);
  await field(page, "Role").focus();
  await expect(page.locator(".marked")).toHaveText([/agent\.type=planner/, /role: planner/]);
  await expect(page.locator(".marked").first()).toBeInViewport();
});

test("a secret in config never reaches a file, and one click moves it", async ({ page }) => {
  await unfold(page, "Config and secrets");
  await addRow(page, "Config");
  await page.keyboard.type("DB_PASSWORD");
  await field(page, "Config 1: Value").pressSequentially("hunter2");
  await expect(verdict(page)).toContainText("1 error");
  await expect(page.getByRole("region", { name: "Result" })).not.toContainText("hunter2");
  await press(page, "Make it a Key Vault reference");
  await expect(file(page, "k8s/deployment.yaml")).toContainText("key: db-password");
  await expect(verdict(page)).toHaveText("Meets the standard");
});

test("files that are out of date cannot be taken away", async ({ page }) => {
  await page.goto("./");
  await expect(button(page, "Copy k8s/configmap.yaml")).toBeVisible();
  await field(page, "Name").fill("Not Valid");
  await expect(button(page, /^(Copy .*|Download)$/)).toHaveCount(0);
});

test("a file is copied and downloaded as it is shown", async ({ page }) => {
  const shown = await file(page, "k8s/configmap.yaml").textContent();
  expect(await copied(page, "k8s/configmap.yaml")).toBe(shown);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").first().click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
    "configmap.yaml",
    shown,
  ]);
});

test("type and mode change the workload, and a schedule is put in words", async ({ page }) => {
  const workload = file(page, "k8s/deployment.yaml");
  await unfold(page, "Type, mode and traits");
  await choose(page, "stateful");
  await field(page, "Volume size").fill("20Gi");
  await expect(workload).toContainText(/kind: StatefulSet.*storage: 20Gi/s);
  await choose(page, "stateless");
  await choose(page, "scheduled");
  await field(page, "Schedule").fill("30 6 * * mon-fri");
  await expect(page.locator(".words")).toHaveText("Runs at 06:30, on Monday to Friday");
  await expect(workload).toContainText("kind: CronJob");
  await field(page, "Schedule").fill("61 * * * *");
  await expect(field(page, "Schedule")).toHaveAttribute("aria-invalid", "true");
  await choose(page, "realtime");
  await expect(workload).toContainText("kind: Deployment");
});

test("a profile's traits, keys and charts reach the form", async ({ page }) => {
  await press(page, "Profile", "Prod example", "Create");
  await unfold(page, "Type, mode and traits", "Config and secrets");
  await choose(page, "spot");
  await press(page, "+ azure-openai-endpoint");
  await expect(file(page, "k8s/deployment.yaml")).toContainText(/replicas: 5.*scalesetpriority: spot/s);
  await expect(file(page, "k8s/deployment.yaml")).toContainText("key: azure-openai-endpoint");
  await choose(page, "web");
  await expect(file(page, "values.yaml")).toContainText("maxUnavailable: 1");
  await expect(verdict(page)).toContainText("not checked");
});

test("an environment's own fields are set in the same form", async ({ page }, info) => {
  await unfold(page, "Environments", "Replicas and resources");
  await field(page, "Replicas").fill("4");
  await field(page, "New environment").fill("dev");
  await field(page, "New environment").press("Enter");
  await expect(field(page, "Name")).toHaveCount(0);
  await expect(field(page, "Replicas")).toHaveAttribute("placeholder", "4");
  await field(page, "Replicas").fill("many");
  await press(page, "Back to shared");
  await expect(field(page, "Replicas")).toHaveValue("4");
  await expect(button(page, "Download zip")).toBeDisabled();

  await press(page, "Replicas in dev");
  await expect(field(page, "Replicas")).toBeFocused();
  await field(page, "Replicas").fill("1");
  await choose(page, "small");
  await expect(file(page, "k8s/dev/deployment.yaml")).toContainText(/replicas: 1.*environment=dev.*cpu: 100m/s);
  await unpack(page, info.outputPath());
  expect(plimsoll(["check", "."], info.outputPath())).toMatchObject({ status: 0 });
  expect(plimsoll(["render", "agent.yaml"], info.outputPath()).stdout).toContain("replicas: 4");

  await press(page, "Remove dev");
  await expect(file(page, "agent.yaml")).not.toContainText("environments");
});

test("messages use the form's words", async ({ page }) => {
  await unfold(page, "Config and secrets", "Replicas and resources");
  await addRow(page, "Config");
  await page.keyboard.type("PORT");
  await field(page, "Autoscale down to").fill("2");
  await expect(page.locator(".verdict")).toContainText("Autoscale up to");
  await field(page, "Autoscale up to").fill("3");
  await field(page, "Replicas").fill("2");
  await expect(page.locator(".verdict")).toContainText("use the field Port");
  await expect(page.locator(".verdict")).not.toContainText("spec.");
});

test("next steps open at their top, and do not ask for what the zip makes", async ({ page, site }) => {
  site.profile =
    "{vault: my-vault, identity: {clientId: 00000000-0000-0000-0000-000000000001, tenantId: 00000000-0000-0000-0000-000000000002}}";
  await page.reload();
  await page.setViewportSize({ width: 1360, height: 500 });
  await press(page, "Own namespace");
  await file(page, "agent.yaml").scrollIntoViewIfNeeded();
  await press(page, "Next steps");
  await expect(page.getByText("these must exist")).toBeInViewport({ ratio: 1 });
  await unfold(page, "Image, port and namespace");
  await page.getByLabel("Also write its Namespace").check();
  await expect(button(page, "Download zip")).toBeEnabled();
  await expect(page.getByText("these must exist")).toHaveCount(0);
});

test("under the default profile, the form says whose platform that is, and leads to the others", async ({ page }) => {
  await expect(page.getByText("These files are for AKS")).toBeVisible();
  await press(page, "Choose your platform", "A laptop", "Create");
  await expect(file(page, "k8s/deployment.yaml")).not.toContainText("azure");
  await expect(button(page, "Choose your platform")).toHaveCount(0);
});

for (const [platform, command] of [
  ["eks", "aws eks create-pod-identity-association"],
  ["gke", "gcloud "],
  ["local", "kubectl create namespace agents"],
] as const) {
  test(`on ${platform}, the form and the next steps use that platform's words`, async ({ page, site }, info) => {
    site.profile = plimsoll(["profile", "--for", platform], ".").stdout;
    await page.reload();
    await press(page, "Heavy");
    await page.locator("details").evaluateAll((all) => {
      for (const details of all) details.setAttribute("open", "");
    });
    await expect(page.locator("body")).not.toContainText(/azure|key vault/i);
    await press(page, "Next steps");
    await expect(page.locator(".steps")).toContainText(command);
    await expect(page.locator("body")).not.toContainText(/azure|key vault/i);
    await unpack(page, info.outputPath());
    expect(plimsoll(["check", "k8s/"], info.outputPath())).toMatchObject({ status: 0 });
  });
}
