" A session file of Vim's brings the panels back as empty buffers of the same names.

" It cannot give them names that are taken. And it reuses a tab, whose chat may be about other files.
function! piact#session#make_way() abort
  call map(gettabinfo(), {_, tab -> settabvar(tab.tabnr, 'piact_chat', 0)})
  for chat in piact#chat#all()
    call piact#buffer#wipe(chat.chat)
    call piact#buffer#wipe(chat.thinking)
  endfor
endfunction

function! piact#session#loaded() abort
  redraw  " or the messages of naming them would need a hit-enter prompt
  call timer_start(0, {-> piact#session#sweep() ? piact#open('quiet') : 0})
endfunction

" Returns whether this tab had a chat.
function! piact#session#sweep() abort
  let dead = filter(getbufinfo(), {_, buffer -> !has_key(buffer.variables, 'piact') && !buffer.changed
        \ && buffer.name =~# '__Pi\%(Chat\|Companion\|Review\)\%(Thinking\)\=\d*__$'
        \ && !has_key(buffer.variables, 'piact_review')})
  let had_chat = !empty(filter(copy(dead), {_, one -> one.name =~# 'Chat\d*__$' && bufwinid(one.bufnr) > 0}))
  for buffer in dead
    execute 'silent! bwipeout!' buffer.bufnr
  endfor
  return had_chat
endfunction
