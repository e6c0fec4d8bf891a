local M = {}

local function output(command)
  local started, process = pcall(vim.system, command, { text = true })
  local result = started and process:wait(20000)
  return result and result.code == 0 and vim.trim(result.stdout) or nil
end

local function piact(...)
  return output(vim.list_extend(vim.deepcopy(vim.fn["piact#job#command"]()), { ... }))
end

function M.check()
  vim.health.start("piact")
  local version = piact("--version")
  if version then
    vim.health.ok(version)
  else
    vim.health.error("Cannot run piact", "Install it, or point g:piact_command at it.")
  end

  local pi = output({ "pi", "--version" })
  if pi then
    vim.health.ok("pi " .. pi)
  else
    vim.health.warn("Cannot run `pi`", {
      "Install it: npm install -g @earendil-works/pi-coding-agent",
      "Or name it as pi_command in piact's config.toml.",
    })
  end

  if vim.fn["piact#chat#has_rival"]() == 1 then
    vim.health.error("vim-pi-chat is still installed", "Remove it: it has the same commands.")
  else
    vim.health.ok("vim-pi-chat is not installed")
  end

  local running = piact("ps")
  if running then
    vim.health.info(running)
  end
end

return M
