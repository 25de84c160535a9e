import { button, editPrompt, expect, field, region, test } from "./fixture/index.ts";

test("the page reconnects after a restart, and can still make changes", async ({ page, rota, model }) => {
  await rota.startGoal("Tidy the folder");
  await model.asked();
  await expect(region(page, "Running")).toContainText("Tidy the folder");
  await rota.stop();
  await expect(page.getByText("Reconnecting…")).toBeVisible();

  await rota.start();
  await expect(region(page, "Needs you")).toContainText("On hold");
  await expect(page.getByText("Reconnecting…")).toHaveCount(0);
  await button(page, "Resume").click();
  await expect(region(page, "Running")).toContainText("2 / 256");
});

test("a save while the service is down says so and keeps the text", async ({ page, rota }) => {
  await page.goto(`/tasks/${(await rota.addTask("Report", "First.")).id}`);
  await field(page, "Prompt").fill("Second.");
  await rota.stop();
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("Rota did not answer");
  await rota.start();
  await button(page, "Save").click();
  await expect(page.locator("#toasts")).toContainText("Saved as version 2.");
});

test("more tabs than a browser has connections all stay live", async ({ page, context, rota }) => {
  const task = await rota.addTask("Report", "First.");
  const tabs = [];
  for (let n = 0; n < 7; n++) {
    const tab = await context.newPage();
    await tab.goto(`/tasks/${task.id}`);
    tabs.push(tab);
  }
  // This one holds the stream, so another has to take over.
  await page.close();
  editPrompt(task, "Second.");
  for (const tab of tabs) await expect(field(tab, "Prompt")).toHaveValue("Second.");
});

test("a link lets one browser in, and another is told how to get one", async ({ browser, rota }) => {
  const address = await rota.link();
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  await first.goto(address);
  await expect(first).toHaveURL(`${rota.url}/`);
  for (const tried of [address, `${rota.url}/tasks`]) {
    expect((await second.goto(tried))?.status()).toBe(401);
    await expect(second.locator("main")).toContainText("Run rota open in a terminal.");
  }
  await Promise.all([first.close(), second.close()]);
});

test("the cookie alone reads and changes nothing", async ({ page, rota }) => {
  const task = await rota.addTask("Report", "First.");
  await page.goto(`/tasks/${task.id}`);
  await page.evaluate(() => localStorage.clear());
  await button(page, "Pause").click();
  await expect(page.locator("#toasts")).toContainText("Run rota open");
  expect((await rota.task(task.id)).paused).toBe(false);

  await page.reload();
  await expect(page.locator("main")).toContainText("Run rota open in a terminal.");
  expect(await page.content()).not.toContain("First.");
});
