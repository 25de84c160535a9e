import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  button,
  editPrompt,
  editSettings,
  expect,
  field,
  fold,
  link,
  region,
  test,
  toast,
  unfold,
} from "./fixture/index.ts";

const GRANT_REFUSED =
  "Full access and the run folder can only be changed on the task page, so the task does not run " +
  "until task.json is changed back or the task is saved there.";

test("a task is created, edited by hand, refused a grant, saved, restored and deleted @main @phone", async ({
  page,
  rota,
}) => {
  await link(page, "New task").click();
  await field(page, "Name").fill("Sales report");
  await field(page, "Prompt").fill("Sum the sales.");
  await button(page, "Create task").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Sales report");
  await expect(fold(page, "Access")).toContainText("Writes only in the task's own folder");
  await unfold(page, "Access");
  const task = await rota.task("Sales report");
  expect(readFileSync(join(task.path, "prompt.md"), "utf8").trim()).toBe("Sum the sales.");

  editPrompt(task, "Sum the refunds.\n");
  await expect(field(page, "Prompt")).toHaveValue("Sum the refunds.\n");
  await expect(region(page, "Latest versions").getByRole("listitem").first()).toContainText("Hand edit");

  editSettings(task, { full_access: true });
  await expect(page.locator("#problem")).toHaveText(GRANT_REFUSED);
  await expect(field(page, "Full access")).not.toBeChecked();
  await button(page, "Run now").click();
  await expect(toast(page)).toContainText(GRANT_REFUSED);
  await button(page, "Save").click();
  await expect(page.locator("#problem")).toHaveCount(0);
  expect(JSON.parse(readFileSync(join(task.path, "task.json"), "utf8")).full_access).toBe(false);

  await field(page, "Full access").check();
  await button(page, "Save").click();
  await expect(toast(page)).toContainText("Saved as version");
  expect(await rota.task(task.id)).toMatchObject({ full_access: true, problem: null });

  await link(page, "Versions").click();
  await link(page, "Version 2").click();
  await expect(region(page, "Changes").locator("del")).toContainText(["Sum the sales."]);
  await expect(region(page, "Changes").locator("ins")).toContainText(["Sum the refunds."]);
  await button(page.getByRole("listitem").filter({ hasText: "Version 1" }), "Restore").click();
  await expect(toast(page)).toContainText("Restored version 1.");
  expect(await rota.task(task.id)).toMatchObject({ prompt: task.prompt, full_access: true });

  await button(page, "Delete").click();
  await button(page, "Cancel").click();
  expect(existsSync(task.path)).toBe(true);
  await button(page, "Delete").click();
  await button(page, "Delete task").click();
  await expect(page.getByText("No tasks yet")).toBeVisible();
  expect(existsSync(task.path)).toBe(false);
});

test("typed text outlives a task that is removed by hand", async ({ page, rota }) => {
  const task = await rota.addTask("Report", "First.");
  await page.goto(`/tasks/${task.id}`);
  await field(page, "Prompt").fill("An hour of typing.");
  rmSync(task.path, { recursive: true });
  await expect.poll(() => rota.run("task", "list")).toEqual([]);
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText(task.id);
  await expect(field(page, "Prompt")).toHaveValue("An hour of typing.");
});

test("the next slots follow the schedule as it is typed", async ({ page }) => {
  await page.goto("/new-task");
  const slots = page.locator("#slots");
  await field(page, "Time zone").fill("asia/tokyo");
  await field(page, "When").fill("30 6 * * sun");
  await expect(slots.getByRole("listitem")).toHaveText(Array(3).fill(/^Sun .* 06:30 JST/));
  await field(page, "When").fill("61 * * * *");
  await expect(slots).toContainText("61");
  await expect(slots.getByRole("listitem")).toHaveCount(0);
  await button(page, "Monthly").click();
  await expect(field(page, "When")).toHaveValue("0 9 1 * *");
  await expect(page.getByRole("button", { pressed: true })).toHaveText("Monthly");
  await expect(slots.getByRole("listitem")).toHaveText(Array(3).fill(/ 1 \w+ \d+, 09:00 JST/));
});

test("the slots of a typed schedule outlast an update of the page, and go when the edit does", async ({
  page,
  rota,
}) => {
  const task = await rota.addTask("Report", "First.");
  await page.goto(`/tasks/${task.id}`);
  const slots = page.locator("#slots");
  await button(page, "Monthly").click();
  await expect(slots.getByRole("listitem")).toHaveText(Array(3).fill(/ 1 \w+ \d+, 09:00/));
  const monthly = await slots.locator("strong").innerText();
  editPrompt(task, "Second.");
  await expect(field(page, "Prompt")).toHaveValue(/Second/);
  await expect(slots.locator("strong")).toHaveText(monthly);
  await button(page, "Discard changes").click();
  await expect(slots.locator("strong")).not.toHaveText(monthly);
});

test("every setting is saved, and a wrong one is named @phone", async ({ page, rota }) => {
  await page.goto("/new-task");
  await unfold(page, "Goal", "Guards", "Access", "Agent");
  await field(page, "Folder").selectOption("Another folder");
  await field(page, "Run the prompt as a goal").check();
  await field(page, "Agent").selectOption("scripted");
  await button(page, "Once").click();
  const typed = {
    Name: "Nightly",
    Prompt: "Get the tests green.",
    When: "2090-01-05 09:00",
    "Run folder": "~/projects/site",
    "Round limit": "20",
    "Time window": "2h",
    Check: "cargo test",
    Timeout: "soon",
    "Catch up": "0s",
    "Pause after": "3",
    "Token cap": "1,000,000",
    Gate: "test -s inbox",
  };
  for (const [label, value] of Object.entries(typed)) await field(page, label).fill(value);
  await button(page, "Create task").click();
  await expect(page.getByRole("alert")).toContainText("Timeout: ");
  await field(page, "Timeout").fill("1h 30m");
  await button(page, "Create task").click();
  await expect(toast(page)).toContainText("Task created.");

  const task = await rota.task("Nightly");
  expect(JSON.parse(readFileSync(join(task.path, "task.json"), "utf8"))).toMatchObject({
    schedule: { at: "2090-01-05 09:00" },
    timezone: "UTC",
    run_folder: "~/projects/site",
    goal: { rounds: 20, time: "2h", check: "cargo test" },
    agent: "scripted",
    timeout: "1h 30m",
    catch_up: "0s",
    pause_after: 3,
    max_tokens: 1_000_000,
    when: "test -s inbox",
  });
  await expect(fold(page, "Goal")).toContainText("Round limit: 20 · Time window: 2h · Check: cargo test");
  await expect(fold(page, "Access")).toContainText("Run folder: ~/projects/site");
  await button(page, "Save").click();
  await expect(toast(page)).toContainText("Nothing changed.");
});

test("a broken file shows its problem until it is fixed", async ({ page, rota }) => {
  const task = await rota.addTask("Report", "First.");
  const file = join(task.path, "task.json");
  const sound = readFileSync(file);
  writeFileSync(file, '{"name": ');
  await link(region(page, "Needs you"), "Report").click();
  await expect(page.locator("#problem")).toHaveText((await rota.task(task.id)).problem ?? "no problem");
  writeFileSync(file, sound);
  await expect(page.locator("#problem")).toHaveCount(0);
});

test("Run now shows the run, its reply and its chat @main @phone", async ({ page, rota, model }) => {
  const task = await rota.addTask("Report", "Sum the sales.");
  await page.goto(`/tasks/${task.id}`);
  await button(page, "Run now").click();
  await expect(region(page, "Latest runs")).toContainText("Running");
  await model.say("Sales are **up**.");
  await expect(region(page, "Latest runs")).toContainText(/Succeeded.*Sales are up\./);
  await link(page, "All runs").click();
  await expect(page.locator(".prose strong")).toHaveText("up");
  await link(page, "Open chat").click();
  await expect(page.locator(".turn .prose")).toHaveText("Sales are up.");
});

test("a task is paused, resumed and opened in the file manager @phone", async ({ page, rota }) => {
  const task = await rota.addTask("Report", "First.");
  await page.goto(`/tasks/${task.id}`);
  await button(page, "Pause").click();
  await expect(page.getByRole("group", { name: "Next run" })).toContainText("Paused");
  await button(page, "Resume").click();
  await expect(page.getByRole("group", { name: "Next run" })).toContainText("in 30d");

  await button(page, "Open task folder").click();
  await expect.poll(() => existsSync(rota.opened) && readFileSync(rota.opened, "utf8")).toBe(`${task.path}\n`);
  for (const opener of ["xdg-open", "open"]) writeFileSync(join(rota.root, "bin", opener), "#!/bin/sh\nexit 3\n");
  await button(page, "Open task folder").click();
  await expect(toast(page)).toContainText("This computer cannot open folders from the app.");
  await expect(toast(page)).toContainText(task.path);
});

test("the list is searched while typing, and paged", async ({ page, rota }) => {
  for (let n = 1; n <= 120; n++) {
    rota.writeTask(
      `task-${n}`,
      { name: `Task ${n}`, schedule: { every: "30d" } },
      n === 107 ? "Find the needle." : "Go.",
    );
  }
  await page.goto("/tasks");
  await expect(page.getByText("1–50 of 120")).toBeVisible();
  await link(page, "Next").click();
  const rows = page.locator("#tasks").getByRole("listitem");
  await expect(rows.first()).toContainText("Task 51");
  await field(page, "Search tasks").pressSequentially("NEEDLE");
  await expect(rows).toHaveText([/Task 107/]);
  await expect(field(page, "Search tasks")).toBeFocused();
  await page.reload();
  await expect(rows).toHaveText([/Task 107/]);
});
