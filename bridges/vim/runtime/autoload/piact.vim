" The commands.

" An option that the plugin needs at once. The hub names a bad value.
function! piact#option(name) abort
  let default = {'split': 'vsplit', 'width': 60, 'thinking_height': 0.3, 'markdown': 1, 'track_files': 1,
        \ 'quit_with_last_window': 1, 'autosave_context': 0, 'context_file': 1}[a:name]
  let Value = get(g:, 'pi_chat_' . a:name, default)
  let kinds = type(default) == v:t_string ? [v:t_string] : [v:t_number, v:t_float, v:t_bool]
  return index(kinds, type(Value)) < 0 ? default : type(Value) == v:t_bool ? Value + 0 : Value
endfunction

" `piact vim` ends up here, once the user's files have their windows.
function! piact#launch() abort
  autocmd VimEnter * ++once ++nested PiOpen
endfunction

function! piact#open(message) abort
  if get(piact#chat#current(), 'companion', '') !=# ''
    call piact#layout#go_to_code()
  endif
  call s:open(a:message, 0)
endfunction

function! piact#companion(question) abort
  call s:open(a:question, 1)
endfunction

function! s:open(message, companion) abort
  let quiet = a:message ==# 'quiet'
  let chat = s:shown(a:companion)
  if empty(chat)
    return
  endif
  if !quiet && a:message !=# ''
    call piact#prompt#send(chat, s:unquoted(a:message), [])
  endif
  if !quiet
    call piact#prompt#focus(chat)
  endif
endfunction

function! piact#send(text, range) abort
  if a:text ==# '' && empty(a:range)
    return piact#open('')
  endif
  let chat = s:any()
  if !empty(chat)
    call piact#prompt#send(chat, s:unquoted(a:text), a:range)
  endif
endfunction

" Make a request whose result the user needs to see.
function! piact#ask(do, fields = {}) abort
  call piact#layout#follow()
  let chat = piact#chat#current()
  let chat = empty(chat) || chat.hidden ? s:shown() : chat
  if !empty(chat)
    call piact#chat#request(chat, a:do, a:fields)
  endif
endfunction

function! piact#ask_open_chat(do) abort
  let chat = piact#chat#current()
  if empty(chat)
    return piact#ui#say('No chat is open in this tab. :PiOpen opens one.')
  endif
  call piact#chat#request(chat, a:do)
endfunction

" With a chat in another tab, to open one here would review some older conversation.
function! piact#review() abort
  let elsewhere = empty(piact#chat#current()) && !empty(piact#chat#all())
  call call(elsewhere ? 'piact#ask_open_chat' : 'piact#ask', ['review'])
endfunction

function! piact#close() abort
  let chat = piact#chat#current()
  if !empty(chat) && !s:windows_are_locked()
    call piact#chat#close(chat)
  endif
endfunction

function! piact#toggle_thinking() abort
  let chat = piact#chat#current()
  if s:windows_are_locked()
    return
  elseif empty(chat)
    call s:shown()
  elseif piact#buffer#window(chat.thinking)
    call piact#layout#hide(chat.thinking)
  else
    call piact#layout#show(chat.thinking)
  endif
endfunction

function! piact#file(path) abort
  call piact#layout#follow()
  let chat = piact#chat#current()
  if a:path ==# ''
    let path = empty(chat) ? piact#context#file() : chat.file
    return piact#ui#say('context file: ' . (path ==# '' ? '(none)' : path))
  endif
  let path = exists('b:piact') && a:path ==# @% ? piact#context#file() : fnamemodify(a:path, ':p')
  if empty(chat)
    let t:piact_file = path
    return piact#ui#say('context file: ' . path)
  endif
  let chat.file = path
  call piact#chat#request(chat, 'file')
endfunction

function! piact#answer(text, cancel) abort
  let asking = filter([piact#chat#current()] + piact#chat#all(), {_, chat -> !empty(get(chat, 'question'))})
  if empty(asking)
    return piact#ui#say('pi is not asking anything.')
  endif
  if a:text ==# '' && !a:cancel
    call s:reveal(asking[0])
  endif
  call piact#question#answer(asking[0], a:text, a:cancel)
endfunction

function! piact#set(what, command, value) abort
  call call('piact#ask', a:value ==# '' ? [a:what] : ['send', {'text': a:command . ' ' . a:value}])
endfunction

function! piact#sessions(words) abort
  let [verb, rest] = matchlist(a:words, '^\(\S*\)\s*\(.*\)')[1:2]
  if verb ==# 'name'
    call piact#ask('send', {'text': trim('/name ' . rest)})
  elseif a:words ==# 'new' || a:words ==# 'fork'
    call piact#ask(verb)
  else
    call piact#ask('sessions', {'text': verb ==# 'search' ? rest : a:words})
  endif
endfunction

" This tab's chat, on screen. The cursor stays where it is.
function! s:shown(companion = 0) abort
  if &encoding !=# 'utf-8'
    call piact#ui#say('piact needs UTF-8. Put `set encoding=utf-8` in your vimrc.')
    return {}
  elseif s:windows_are_locked()
    return {}
  endif
  call piact#layout#follow()
  let chat = a:companion ? piact#chat#companion() : piact#chat#current()
  let chat = empty(chat) ? piact#chat#create() : chat
  if !piact#buffer#window(chat.chat) && piact#layout#show(chat.chat) && !a:companion
        \ && piact#option('thinking_height') isnot 0
    call piact#layout#hide(chat.thinking)  " its place depends on the chat's
    call piact#layout#show(chat.thinking)
  endif
  call piact#chat#notice_windows(chat, 1)
  return chat
endfunction

function! s:windows_are_locked() abort
  if getcmdwintype() !=# ''
    call piact#ui#say('Close the command-line window first.')
  endif
  return getcmdwintype() !=# ''
endfunction

" A picker has room only for the gist of a question, so bring the chat into sight.
function! s:reveal(chat) abort
  if a:chat is piact#chat#current()
    call s:shown()
  else
    call win_gotoid(get(win_findbuf(a:chat.chat.buffer), 0))
  endif
endfunction

function! s:any() abort
  let chat = piact#chat#current()
  return empty(chat) ? s:shown() : chat
endfunction

function! s:unquoted(text) abort
  return substitute(a:text, '^\([''"]\)\(\%(\1\@!.\)*\)\1$', '\2', '')
endfunction
