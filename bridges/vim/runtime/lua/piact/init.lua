local M = {}

-- Scheduled, so that a picker which blocks holds up none of the hub's calls.
function M.pick(title, labels, pick)
  vim.schedule(function()
    vim.ui.select(labels, { prompt = title, kind = "piact" }, function(_, number)
      vim.fn["piact#ui#picked"](pick, (number or 0) - 1)
    end)
  end)
end

return M
